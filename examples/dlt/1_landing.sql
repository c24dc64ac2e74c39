-- A little shop in DLT SQL. examples/shop is the same pipeline in YAML, and holds the files.
--
--   bin/sluice run examples/dlt
--   bin/sluice sql examples/dlt "SELECT * FROM sales_by_city ORDER BY city"

SET landing = ../shop/landing;

CREATE OR REFRESH STREAMING TABLE raw_orders
COMMENT 'Orders as they arrive'
AS SELECT * FROM STREAM read_files(
  '${landing}/orders',
  format => 'csv',
  schema => 'order_id INT, customer_id INT, product STRING, quantity INT, price DECIMAL(8, 2), ordered_on DATE'
);

CREATE TEMPORARY VIEW customer_changes
AS SELECT * FROM STREAM read_files(
  '${landing}/customers',
  format => 'json',
  schema => 'customer_id INT, name STRING, city STRING, operation STRING, change_number INT'
);
