package io.sluice.it

import scala.util.control.NonFatal

import org.apache.spark.sql.streaming.Trigger
import org.apache.spark.sql.{DataFrame, SparkSession}

/** Uses Sluice through Spark Connect, without its jar. Prints what each step gave, or its error. */
object ConnectClient {
  def main(arguments: Array[String]): Unit = {
    val Array(address, lake) = arguments: @unchecked
    val spark = SparkSession.builder().config("spark.api.mode", "connect").remote(address).getOrCreate()
    val orders = s"$lake/orders"

    def step(name: String)(body: => Any): Unit = {
      val outcome = try body catch { case NonFatal(failure) => failure.getMessage }
      println(s"$name=${outcome.toString.replace('\n', ' ')}")
    }
    def rows(id: Int) = spark.createDataFrame(Seq((id, 5), (-id, 0))).toDF("id", "qty")
    def write(frame: DataFrame) = frame.write.format("pipeline")
    def read = spark.read.format("pipeline")
    def refresh(writer: String, id: Int) = write(rows(id))
      .mode("overwrite")
      .option("shared.writer_id", writer)
      .option("expect_or_quarantine.hasQty", "qty > 0")
      .save(orders)
    // Through the frame's own column, which the server finds by the id of the frame's plan.
    def ids(frame: DataFrame) = frame.select(frame("id")).collect().map(_.getInt(0)).sorted.mkString(" ")
    def lastResult(session: SparkSession) = session.conf.getOption("spark.pipeline.last_result").getOrElse("none")

    step("classes")(Seq("io/sluice/Sluice", "org/apache/spark/sql/classic/SparkSession")
      .exists(name => getClass.getResource(s"/$name.class") != null))
    step("result") {
      refresh("east", 1)
      refresh("west", 2)
      lastResult(spark)
    }
    step("view") {
      write(read.load(orders).where("id > 1")).option("pipeline_view_name", "later").save()
      val before = ids(spark.table("live.later"))
      refresh("east", 3)
      s"$before, then ${ids(read.option("pipeline_view_name", "later").load())}"
    }
    step("self join") {
      val (left, right) = (spark.table("live.later"), spark.table("live.later"))
      ids(left.join(right, left("id") < right("id")).select(right("id")))
    }
    step("read")(ids(read.option("shared.writer_id", "east").load(orders)))
    step("other client") {
      val other = spark.newSession()
      s"${lastResult(other)} ${other.sql("SHOW TABLES IN pipeline.live").collect().length}"
    }
    step("bad option")(write(rows(4)).option("shared.writerid", "east").save(orders))
    step("broken rule") {
      write(rows(4)).mode("overwrite")
        .option("shared.writer_id", "east")
        .option("expectations", """[{"name": "hasQty", "expr": "qty > 0", "action": "fail"}]""")
        .save(orders)
    }
    step("result of a failure")(lastResult(spark))
    step("tables") {
      spark.sql("""CREATE TABLE pipeline.shop.sold (id INT, qty INT)
        TBLPROPERTIES ('shared' = 'true', 'expect_or_drop.pos' = 'qty > 0')""")
      spark.sql("INSERT INTO pipeline.shop.sold WITH ('shared.writer_id' = 'east') VALUES (1, 5), (-1, 0)")
      spark.conf.set("spark.pipeline.writer_id", "west")
      rows(2).writeTo("pipeline.shop.sold").append()
      write(rows(3)).mode("overwrite").saveAsTable("pipeline.shop.sold")
      val sold = spark.table("pipeline.shop.sold")
      s"${sold.columns.mkString(" ")}: ${ids(sold)}; ${ids(sold.where(sold.metadataColumn("_pipeline_writer") === "east"))}"
    }
    step("session table") {
      write(rows(6)).option("expect_or_drop.pos", "qty > 0").saveAsTable("kept")
      write(rows(7)).option("expect_or_drop.pos", "qty > 0").insertInto("kept")
      ids(spark.table("kept"))
    }
    step("merge") {
      for (qty <- 1 to 2) {
        write(spark.sql(s"SELECT 1 AS id, $qty AS qty")).option("merge_cdc_options.primary_keys", "id").save(s"$lake/merged")
      }
      lastResult(spark)
    }
    step("stream") {
      val query = spark.readStream.format("pipeline").option("shared.writer_id", "west").load(orders)
        .writeStream.format("pipeline")
        .option("checkpointLocation", s"$lake/checkpoint")
        .option("expect.small", "id < 2")
        .partitionBy("qty")
        .trigger(Trigger.AvailableNow())
        .start(s"$lake/copy")
      query.awaitTermination()
      query.recentProgress.head.sink.metrics.get("failed.small")
    }
    spark.stop()
  }
}
