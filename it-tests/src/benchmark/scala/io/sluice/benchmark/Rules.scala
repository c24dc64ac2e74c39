package io.sluice.benchmark

import org.apache.spark.sql.{DataFrame, Observation}
import org.apache.spark.sql.functions.{array, array_compact, count_if, current_timestamp, expr, when}

/** Five rules, of which two quarantine. */
final class Rules(bench: Bench) {
  import Rules._
  import bench._

  /** The baseline writes every row, so its table must equal Sluice's two together. */
  def againstNoRules: Contest = {
    val rows = bulk
    Contest("3.4M rows with 5 rules and quarantine, against no rules", 1, 4, _ => write(rows, "rules"),
      _ => rows.write.format("delta").mode("append").save(path("rules-delta")),
      () => Seq((table("rules-pipeline").union(rejects("rules-pipeline").drop("_failed_expectations")), table("rules-delta"))))
  }

  /** The baseline counts with `observe`, and writes the good and the bad rows in two scans. */
  def fromJson: Contest = {
    val rows = repeated(1000000, "json")
    val broken = (Warnings ++ Quarantines).sorted.map { case (name, sql) => name -> !(expr(sql) <=> true) }
    val good = Quarantines.map { case (_, sql) => expr(sql) <=> true }.reduce(_ && _)

    def delta(): Unit = {
      val failures = broken.map { case (name, fails) => count_if(fails).as(name) }
      rows.observe(Observation(), failures.head, failures.tail: _*).filter(good)
        .write.format("delta").mode("append").save(path("json-delta"))
      rows.filter(!good)
        .withColumn("_failed_expectations", array_compact(array(broken.map { case (name, fails) => when(fails, name) }: _*)))
        .withColumn("_quarantined_at", current_timestamp())
        .write.format("delta").mode("append").save(path("json-delta_quarantine"))
    }

    Contest("1M rows of JSON with 5 rules and quarantine", 1, 4, _ => write(rows, "json"), _ => delta(),
      () => Seq(both("json"), (rejects("json-pipeline"), rejects("json-delta"))))
  }

  private def write(rows: DataFrame, name: String): Unit =
    rows.write.format("pipeline").mode("append").options(Options).save(path(s"$name-pipeline"))

  private def rejects(name: String) = table(s"${name}_quarantine").drop("_quarantined_at")
}

object Rules {
  private val Warnings = Seq(
    "known_plane" -> "tailnum IS NOT NULL",
    "on_time" -> "dep_delay <= 120",
    "positive_distance" -> "distance > 0")
  private val Quarantines = Seq("arrived" -> "arr_delay < 600", "departed" -> "dep_time IS NOT NULL")

  val Options: Map[String, String] = (Warnings.map { case (name, sql) => s"expect.$name" -> sql } ++
    Quarantines.map { case (name, sql) => s"expect_or_quarantine.$name" -> sql }).toMap
}
