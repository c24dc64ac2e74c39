package io.sluice.benchmark

import org.apache.spark.sql.DataFrame
import org.apache.spark.sql.functions.lit

/** A table of four writers with 250,000 rows each. */
final class SharedTables(bench: Bench) {
  import bench._

  private lazy val rows = repeated(250000)

  def refresh: Contest = {
    def delta(round: Int): Unit = rows.select(lit(writer(round)).as("_pipeline_writer"), rows("*"))
      .write.format("delta").mode("overwrite")
      .option("replaceWhere", s"_pipeline_writer = '${writer(round)}'").save(path("shared-delta"))

    // The first four warm-up rounds fill the table.
    Contest("refresh one of four writers, 250,000 rows each", 6, 10, overwrite("shared-pipeline"), delta,
      () => Seq(both("shared")), byMean = true)
  }

  /** Both sides read the same table. */
  def read: Contest = {
    (0 until 4).foreach(overwrite("read"))
    def ours(round: Int): DataFrame =
      spark.read.format("pipeline").option("shared.writer_id", writer(round)).load(path("read")).where("dep_delay > 0")
    def theirs(round: Int): DataFrame =
      table("read").where(s"_pipeline_writer = '${writer(round)}' AND dep_delay > 0").drop("_pipeline_writer")
    Contest("filtered read of one writer", 10, 40, round => drain(ours(round)), round => drain(theirs(round)),
      () => Seq((ours(0), theirs(0))))
  }

  private def overwrite(name: String)(round: Int): Unit =
    rows.write.format("pipeline").mode("overwrite").option("shared.writer_id", writer(round)).save(path(name))

  private def writer(round: Int) = s"feed${round % 4}"
}
