package io.sluice.it

import java.nio.file.Path

import io.sluice.Sluice
import io.sluice.it.TaskFaults.{kill, stall}
import org.apache.spark.sql.SparkSession
import org.apache.spark.sql.streaming.Trigger

/** Uses the connector in each way while executors stall and die, and prints each write's result. */
object ClusterApplication {
  def main(arguments: Array[String]): Unit = {
    val lake = Path.of(arguments.head)
    val spark = SparkSession.builder().getOrCreate()
    def ids(from: Int, until: Int) = spark.range(from.toLong, until.toLong, 1, 2)
    def printResult(): Unit = println(spark.conf.get("spark.pipeline.last_result"))
    spark.udf.register("is_round", (id: Long) => id % 100 == 0)

    val orders = lake.resolve("orders")
    def refresh(writer: String, from: Int, fault: String): Unit = {
      ids(from, from + 1000).where(fault).write.format("pipeline").mode("overwrite")
        .option("shared.writer_id", writer)
        .option("maxRecordsPerFile", 200L)
        .option("expect_or_quarantine.not_round", "NOT is_round(id)")
        .option("expect_or_drop.not_seven", "id % 10 <> 7")
        .option("expectations", """[{"name": "all", "type": "AGGREGATE", "expr": "count(*) = 1000", "action": "fail"}]""")
        .save(orders.toString)
      printResult()
    }
    refresh("east", 0, "true")
    refresh("west", 1000, stall("id = 1400", orders, 1))

    val history = lake.resolve("history")
    for ((from, sequence) <- Seq(0 -> 1, 50 -> 2)) {
      ids(from, from + 100).where(stall("id = 75", history, sequence - 1))
        .selectExpr("id", s"$sequence AS sequence", s"'v$sequence' AS value")
        .write.format("pipeline")
        .option("merge_cdc_options.primary_keys", "id")
        .option("merge_cdc_options.order_by", "sequence")
        .option("merge_cdc_options.delete_where", "sequence = 2 AND id < 60")
        .save(history.toString)
      printResult()
    }

    // More partitions than a task keeps open, so that it sorts.
    spark.sql(
      """CREATE TABLE pipeline.shop.items (id BIGINT, shelf BIGINT) PARTITIONED BY (shelf)
        |TBLPROPERTIES ('expect_or_drop.small' = 'id < 90')""".stripMargin)
    spark.sql("INSERT INTO pipeline.shop.items SELECT id, id % 6 FROM range(0, 100, 1, 2)")
    printResult()
    spark.sql("DELETE FROM pipeline.shop.items WHERE id < 10")

    refresh("east", 2000, kill("id = 2400", lake.resolve("killed")))

    val copy = lake.resolve("copy")
    val stream = spark.readStream.format("pipeline").option("shared.writer_id", "west").load(orders.toString)
      .where(stall("id = 1401", copy, 0))
      .writeStream.format("pipeline")
      .option("checkpointLocation", lake.resolve("checkpoint").toString)
      .trigger(Trigger.AvailableNow())
      .start(copy.toString)
    stream.awaitTermination()
    println(Sluice.resultOf(stream).toJson)
    spark.stop()
  }
}
