"""A little shop in Python. examples/shop is the same pipeline in YAML, and holds the files.

bin/sluice run examples/python
bin/sluice sql examples/python "SELECT * FROM sales_by_city ORDER BY city"
"""

from pyspark import pipelines as dp
from pyspark.sql import SparkSession, functions

spark = SparkSession.active()
landing = spark.conf.get("landing", "../shop/landing")


def arriving(folder, file_format, schema):
    return (
        spark.readStream.format("cloudFiles")
        .option("cloudFiles.format", file_format)
        .option("rescuedDataColumn", "_rescued_data")
        .schema(schema)
        .load(f"{landing}/{folder}")
    )


@dp.table(comment="Orders as they arrive")
def raw_orders():
    return arriving(
        "orders",
        "csv",
        "order_id INT, customer_id INT, product STRING, quantity INT, price DECIMAL(8, 2),"
        " ordered_on DATE",
    )


@dp.table
@dp.expect_or_fail("has_id", "order_id IS NOT NULL")
@dp.expect_or_drop("has_items", "quantity > 0")
@dp.expect("is_paid", "price > 0")
def orders():
    rows = spark.readStream.table("raw_orders")
    amount = (rows.quantity * rows.price).alias("amount")
    return rows.select(
        "order_id", "customer_id", "product", "quantity", "price", amount, "ordered_on"
    )


@dp.temporary_view
def customer_changes():
    return arriving(
        "customers",
        "json",
        "customer_id INT, name STRING, city STRING, operation STRING, change_number INT",
    )


# Bo's move to Ghent arrives after the later move to Turin, and changes nothing.
dp.create_streaming_table("customers")
dp.create_auto_cdc_flow(
    name="customer_updates",
    target="customers",
    source="customer_changes",
    keys=["customer_id"],
    sequence_by="change_number",
    apply_as_deletes=functions.col("operation") == "delete",
    except_column_list=["operation", "change_number"],
)


@dp.materialized_view
def sales_by_city():
    return (
        spark.read.table("orders")
        .join(spark.read.table("customers"), "customer_id")
        .groupBy("city")
        .agg(functions.count("*").alias("orders"), functions.sum("amount").alias("revenue"))
    )
