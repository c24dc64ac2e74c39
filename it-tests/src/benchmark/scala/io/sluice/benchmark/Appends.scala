package io.sluice.benchmark

import org.apache.spark.sql.DataFrame
import org.apache.spark.sql.functions.expr

/** The same append with `format("pipeline")` and with `format("delta")`. */
final class Appends(bench: Bench) {
  import bench._

  def small(withTransaction: Boolean): Contest = {
    val rows = hundredRows
    val name = s"small-$withTransaction"
    def append(format: String)(round: Int): Unit = {
      val id = if (withTransaction) Map("txnAppId" -> "feed", "txnVersion" -> s"$round") else Map.empty[String, String]
      rows.write.format(format).mode("append").options(id).save(path(s"$name-$format"))
    }
    Contest(if (withTransaction) "100-row append with a transaction id" else "100-row append",
      20, 40, append("pipeline"), append("delta"), () => Seq(both(name)), byMean = true)
  }

  def microBatches: Contest = {
    val (ours, theirs) = (new Feed(bench, "pipeline", "stream-pipeline"), new Feed(bench, "delta", "stream-delta"))
    Contest("streaming micro-batch of 1,000 rows", 20, 100, _ => ours.sendBatch(), _ => theirs.sendBatch(),
      () => { Seq(ours, theirs).foreach(_.stop()); Seq(both("stream")) }, byMean = true)
  }

  def large: Contest =
    Contest("3.4M-row append", 1, 4, append(bulk, "pipeline", "bulk"), append(bulk, "delta", "bulk"), () => Seq(both("bulk")))

  /** The floor of any writer that uses Spark's own: it has no log and no Delta statistics. */
  def largeAgainstParquet: Contest =
    Contest("3.4M-row append, against plain Parquet", 1, 4, append(bulk, "pipeline", "floor"), append(bulk, "parquet", "floor"),
      () => Seq((table("floor-pipeline"), spark.read.parquet(path("floor-parquet")))))

  def partitioned: Contest = {
    val rows = Appends.withDay(repeated(1000000))
    Contest("1M-row append into 365 partitions", 1, 4, append(rows, "pipeline", "days", "date"),
      append(rows, "delta", "days", "date"), () => Seq(both("days")))
  }

  private def append(rows: DataFrame, format: String, name: String, partitionBy: String*): Int => Unit =
    _ => rows.write.format(format).mode("append").partitionBy(partitionBy: _*).save(path(s"$name-$format"))
}

object Appends {

  /** 365 values in no order, whichever months the flights cover. */
  def withDay(rows: DataFrame): DataFrame =
    rows.withColumn("date", expr("date_add(DATE'2013-01-01', pmod(hash(flight, month, day), 365))"))
}
