package io.sluice.benchmark

import org.apache.spark.sql.{DataFrame, Observation, SparkSession}
import org.apache.spark.sql.functions.{array, array_compact, count_if, current_timestamp, expr, lit, when}

/** The benchmark's contests, on flight rows stored as Parquet under a scratch folder. */
final class Workloads(spark: SparkSession, flightsFolder: String, scratch: String) {
  private val BulkRows = 3400000L
  private val WriterRows = 250000L
  private val Warnings = Seq(
    "known_plane" -> "tailnum IS NOT NULL",
    "on_time" -> "dep_delay <= 120",
    "positive_distance" -> "distance > 0")
  private val Quarantines = Seq("arrived" -> "arr_delay < 600", "departed" -> "dep_time IS NOT NULL")

  private lazy val flights: DataFrame = {
    spark.read.option("header", true).option("inferSchema", true)
      .csv(s"$flightsFolder/flights_*.csv.gz").coalesce(1).write.parquet(s"$scratch/flights")
    spark.read.parquet(s"$scratch/flights")
  }
  private lazy val bulk = repeated(BulkRows, files = 2)

  def smallAppend(withTransaction: Boolean): Contest = {
    val rows = spark.createDataFrame(flights.takeAsList(100), flights.schema).coalesce(1)
    val table = s"small-$withTransaction"
    def append(format: String)(round: Int): Unit = {
      val id = if (withTransaction) Map("txnAppId" -> "feed", "txnVersion" -> s"$round") else Map.empty[String, String]
      rows.write.format(format).mode("append").options(id).save(path(table, format))
    }
    val name = if (withTransaction) "100-row append with a transaction id" else "100-row append"
    Contest(name, 20, 40, append("pipeline"), append("delta"), () => Seq(both(table)))
  }

  def bulkAppend: Contest = {
    val rows = bulk
    def append(format: String): Int => Unit =
      _ => rows.write.format(format).mode("append").save(path("bulk", format))
    Contest("3.4M-row append", 1, 4, append("pipeline"), append("delta"), () => Seq(both("bulk")))
  }

  /** The baseline counts with `observe`, and writes the good and the bad rows in two scans. */
  def rulesWithQuarantine: Contest = {
    val rows = bulk
    val options = Warnings.map { case (name, sql) => s"expect.$name" -> sql } ++
      Quarantines.map { case (name, sql) => s"expect_or_quarantine.$name" -> sql }
    val broken = (Warnings ++ Quarantines).sorted.map { case (name, sql) => name -> !(expr(sql) <=> true) }
    val good = Quarantines.map { case (_, sql) => expr(sql) <=> true }.reduce(_ && _)

    def sluice(): Unit =
      rows.write.format("pipeline").mode("append").options(options.toMap).save(path("rules", "pipeline"))

    def delta(): Unit = {
      val counts = Observation()
      val failures = broken.map { case (name, fails) => count_if(fails).as(name) }
      rows.observe(counts, failures.head, failures.tail: _*).filter(good)
        .write.format("delta").mode("append").save(path("rules", "delta"))
      rows.filter(!good)
        .withColumn("_failed_expectations", array_compact(array(broken.map { case (name, fails) => when(fails, name) }: _*)))
        .withColumn("_quarantined_at", current_timestamp())
        .write.format("delta").mode("append").save(path("rules", "delta") + "_quarantine")
    }

    def rejects(format: String) = read(path("rules", format) + "_quarantine").drop("_quarantined_at")
    Contest("3.4M rows, 5 rules and quarantine", 1, 4, _ => sluice(), _ => delta(),
      () => Seq(both("rules"), (rejects("pipeline"), rejects("delta"))))
  }

  def refresh: Contest = {
    val rows = repeated(WriterRows, files = 2)
    def writer(round: Int) = s"feed${round % 4}"

    def sluice(round: Int): Unit = rows.write.format("pipeline").mode("overwrite")
      .option("shared.writer_id", writer(round)).save(path("shared", "pipeline"))

    def delta(round: Int): Unit = rows.select(lit(writer(round)).as("_pipeline_writer"), rows("*"))
      .write.format("delta").mode("overwrite")
      .option("replaceWhere", s"_pipeline_writer = '${writer(round)}'").save(path("shared", "delta"))

    // The first four warm-up rounds fill the table.
    Contest("refresh one of four writers, 250,000 rows each", 6, 8, sluice, delta, () => Seq(both("shared")))
  }

  private def repeated(rows: Long, files: Int): DataFrame = {
    val perFile = rows / files
    val copies = Seq.fill((perFile / flights.count() + 1).toInt)(flights).reduce(_ union _).coalesce(1)
    val folder = s"$scratch/input-$rows"
    (1 to files).foreach(_ => copies.limit(perFile.toInt).write.mode("append").parquet(folder))
    spark.read.parquet(folder)
  }

  private def path(table: String, format: String) = s"$scratch/$table-$format"

  private def read(folder: String) = spark.read.format("delta").load(folder)

  private def both(table: String) = (read(path(table, "pipeline")), read(path(table, "delta")))
}
