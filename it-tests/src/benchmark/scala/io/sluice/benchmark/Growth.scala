package io.sluice.benchmark

import java.lang.management.ManagementFactory

import org.apache.spark.sql.DataFrame

/** Sluice on much, against Sluice on little. */
final class Growth(bench: Bench) {
  import bench._

  def rowsWithRules: Contest = tenfold("34M rows with rules, against 3.4M", "ruled", bulk, Rules.Options)

  def partitionedRows: Contest =
    tenfold("10M rows into 365 partitions, against 1M", "daily", Appends.withDay(repeated(1000000)), Map.empty, "date")

  def commits: Contest = smallAppend("100-row append after 10,000 commits, against a new table", 10000, 1)

  def files: Contest = smallAppend("100-row append beside 100,000 files, against a new table", 1000, 100)

  def refreshAmongFiles: String = {
    new LargeLog(bench, "refreshed").fill(1000, 100)
    val took = Contest.time(
      hundredRows.write.format("pipeline").mode("overwrite").option("shared.writer_id", "feed1").save(path("refreshed")))
    val left = table("refreshed").where("_pipeline_writer = 'feed1'").count()
    require(left == 100, s"The refreshed writer has $left rows")
    f"| refresh one of four writers among 100,000 files | $took%.0f | | |"
  }

  def streamHeap: String = {
    val feed = new Feed(bench, "pipeline", "long-stream", Rules.Options)
    val megabytes = for (_ <- 1 to 4) yield {
      (1 to 500).foreach(_ => feed.sendBatch())
      liveHeap() >> 20
    }
    feed.stop()
    val rows = table("long-stream").count() + table("long-stream_quarantine").count()
    require(rows == 2000L * 1000, s"The stream stored $rows rows")
    s"| a stream's live heap after 500, 1,000, 1,500 and 2,000 batches | ${megabytes.mkString(", ")} MB | | |"
  }

  /** Spark frees broadcasts only after a collection has found them unused. */
  private def liveHeap(): Long = {
    for (_ <- 1 to 3) {
      System.gc()
      Thread.sleep(500)
    }
    ManagementFactory.getMemoryMXBean.getHeapMemoryUsage.getUsed
  }

  /** Both sides have two tasks, so each task's share grows tenfold too. */
  private def tenfold(title: String, name: String, few: DataFrame, options: Map[String, String], partitionBy: String*) = {
    def timesTen(rows: DataFrame) = Seq.fill(10)(rows).reduce(_ union _)
    def write(rows: DataFrame, size: String): Unit =
      rows.coalesce(2).write.format("pipeline").mode("overwrite").options(options).partitionBy(partitionBy: _*).save(path(s"$name-$size"))
    // A round of the large side would be a long warm-up.
    (1 to 2).foreach(_ => write(few, "few"))
    Contest(title, 0, 3, _ => write(timesTen(few), "many"), _ => write(few, "few"),
      () => Seq((table(s"$name-many"), timesTen(table(s"$name-few")))))
  }

  private def smallAppend(title: String, commits: Int, filesPerCommit: Int) = {
    val names = Seq(s"old-$commits", s"new-$commits")
    val (old, young) = (new LargeLog(bench, names.head), new LargeLog(bench, names.last))
    old.fill(commits, filesPerCommit)
    def appended(name: String) = table(name).where("_pipeline_writer = 'late'")
    Contest(title, 50, 200, _ => old.append("late"), _ => young.append("late"),
      () => Seq((appended(names.head), appended(names.last))), byMean = true)
  }
}
