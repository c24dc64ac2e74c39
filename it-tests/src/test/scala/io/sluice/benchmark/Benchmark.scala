package io.sluice.benchmark

import java.nio.file.Files

import scala.annotation.unused

import io.sluice.it.Checkout
import org.apache.commons.io.FileUtils
import org.apache.spark.sql.SparkSession

/** Prints Sluice's times as ratios to delta-spark's, or for files Spark's, both in this JVM.
  *
  * `flights.data` is the folder with the flights; `benchmark.only` picks contests by their keys.
  */
object Benchmark {
  def main(@unused arguments: Array[String]): Unit = {
    val scratch = Files.createTempDirectory("sluice-benchmark")
    val spark = SparkSession.builder()
      .master("local[*]")
      .config("spark.driver.host", "127.0.0.1")
      .config("spark.ui.enabled", false)
      // What an expert would set for one machine: Delta's default of 50 is meant for a cluster.
      .config("spark.databricks.delta.snapshotPartitions", 2)
      .config("spark.sql.shuffle.partitions", 2)
      .getOrCreate()
    try {
      val flights = sys.props.get("flights.data").filter(_.nonEmpty).getOrElse("examples/flights/data")
      val workloads = new Workloads(spark, Checkout.home.resolve(flights).toString, scratch.toString)
      val merges = new Merges(spark, scratch.toString)
      val files = new CleanFiles(spark, Checkout.home.resolve(flights).toString, scratch)
      val contests = Seq[(String, () => Contest)](
        "small-transaction" -> (() => workloads.smallAppend(withTransaction = true)),
        "small-blind" -> (() => workloads.smallAppend(withTransaction = false)),
        "bulk" -> (() => workloads.bulkAppend),
        "rules" -> (() => workloads.rulesWithQuarantine),
        "refresh" -> (() => workloads.refresh),
        "merge-1" -> (() => merges.type1),
        "merge-2" -> (() => merges.type2),
        "files-csv" -> (() => files.csv),
        "files-inferred" -> (() => files.inferredCsv),
        "files-jsonl" -> (() => files.jsonLines))
      println(s"Spark ${spark.version}, Delta ${io.delta.VERSION}, Java ${Runtime.version()}, " +
        s"${Runtime.getRuntime.availableProcessors()} cores. Milliseconds: median (quartiles).")
      println("| work | Sluice | baseline | ratio |\n|---|---|---|---|")
      for ((key, contest) <- contests if key.contains(sys.props.getOrElse("benchmark.only", "")))
        println(contest().run().row)
    } finally {
      spark.stop()
      FileUtils.deleteDirectory(scratch.toFile)
    }
  }
}
