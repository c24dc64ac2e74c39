package io.sluice.it

import java.nio.file.Path

import org.apache.spark.sql.{DataFrame, SparkSession}

/** The one Spark session of all suites, and tables as Delta alone reads them. */
object PlainDelta {
  lazy val spark: SparkSession = SparkSession
    .builder()
    .master("local[2]")
    .config("spark.driver.host", "127.0.0.1")
    .config("spark.driver.bindAddress", "127.0.0.1")
    .config("spark.ui.enabled", false)
    .config("spark.sql.warehouse.dir", Checkout.newFolder().toString)
    .config("spark.sql.shuffle.partitions", 1L)
    .config("spark.sql.codegen.wholeStage", false)
    .config("spark.databricks.delta.snapshotPartitions", 1L)
    .getOrCreate()

  def read(table: Path): DataFrame = spark.read.format("delta").load(table.toString)

  /** Each row as text, with an empty string for NULL. */
  def rows(table: Path, expressions: String*): Seq[Seq[String]] =
    read(table)
      .selectExpr(expressions.map(each => s"coalesce(CAST($each AS STRING), '')"): _*)
      .collect()
      .toSeq
      .map(row => (0 until row.size).map(row.getString))
}
