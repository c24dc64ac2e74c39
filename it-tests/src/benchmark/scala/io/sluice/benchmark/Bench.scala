package io.sluice.benchmark

import java.nio.file.Path

import scala.collection.mutable

import org.apache.spark.sql.{DataFrame, SparkSession}

/** What the contests of one JVM share: the session, a scratch folder, and flight rows as input. */
final class Bench(val spark: SparkSession, flightsFolder: Path, val scratch: Path) {
  private val inputs = mutable.Map.empty[(Long, String, Int), String]

  lazy val flights: DataFrame = {
    spark.read.option("header", true).option("inferSchema", true)
      .csv(s"$flightsFolder/flights_*.csv.gz").coalesce(1).write.parquet(path("flights"))
    spark.read.parquet(path("flights"))
  }

  lazy val bulk: DataFrame = repeated(3400000)

  lazy val hundredRows: DataFrame = spark.createDataFrame(flights.takeAsList(100), flights.schema).coalesce(1)

  def repeated(rows: Long, format: String = "parquet"): DataFrame =
    spark.read.schema(flights.schema).format(format).load(saved(rows, format, files = 2))

  /** A folder of equal files, which repeat the flights. */
  def saved(rows: Long, format: String, files: Int): String = inputs.getOrElseUpdate((rows, format, files), {
    val perFile = rows / files
    val copies = Seq.fill((perFile / flights.count() + 1).toInt)(flights).reduce(_ union _).coalesce(1)
    val folder = path(s"input-$rows-$format-$files")
    for (_ <- 1 to files) copies.limit(perFile.toInt).write.format(format).option("header", true).mode("append").save(folder)
    folder
  })

  def path(name: String): String = s"$scratch/$name"

  def table(name: String): DataFrame = spark.read.format("delta").load(path(name))

  /** The tables that the formats `pipeline` and `delta` wrote under one name. */
  def both(name: String): (DataFrame, DataFrame) = (table(s"$name-pipeline"), table(s"$name-delta"))

  /** Makes Spark decode every value. */
  def drain(rows: DataFrame): Unit = rows.write.format("noop").mode("append").save()
}
