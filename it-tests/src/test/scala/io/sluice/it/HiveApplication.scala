package io.sluice.it

import java.nio.file.{Files, Path}
import org.apache.spark.sql.SparkSession
import org.apache.spark.sql.streaming.Trigger

/** Writes the table shop.orders of a Hive metastore in each way that a DataFrame can. */
object HiveApplication {
  def main(arguments: Array[String]): Unit = {
    val spark = SparkSession.builder().enableHiveSupport().getOrCreate()
    // As the session's first analysis, when no rule of Sluice's has run yet.
    val landing = spark.readStream.format("pipeline").option("table_name", "shop.landing").load()
    def rows(id: Int) = spark.sql(s"SELECT * FROM VALUES ($id), (-$id) AS t(id)")
    spark.conf.set("spark.pipeline.writer_id", "west")

    rows(9).write.format("pipeline").mode("append").saveAsTable("shop.orders")
    rows(2).write.format("pipeline").mode("overwrite").saveAsTable("shop.orders")
    rows(3).write.format("pipeline").option("pipeline_view_name", "threes").save()
    spark.table("live.threes").write.insertInto("shop.orders")
    rows(4).writeTo("shop.orders").append()
    rows(5).write.format("pipeline").mode("append").option("table_name", "shop.orders").save()
    landing.writeStream.format("pipeline")
      .option("checkpointLocation", arguments.head)
      .trigger(Trigger.AvailableNow())
      .toTable("shop.orders")
      .awaitTermination()
    spark.sql("ALTER TABLE shop.orders RENAME TO shop.sold")
    spark.sql("DROP TABLE shop.landing")

    // The jar registers this source too.
    Files.writeString(Files.createDirectories(Path.of("inbox")).resolve("a.txt"), "landed")
    spark.readStream.format("cloudFiles").option("cloudFiles.format", "text").load("inbox")
      .writeStream.format("memory").queryName("landed").trigger(Trigger.AvailableNow()).start()
      .awaitTermination()
    assert(spark.table("landed").head().getString(0) == "landed")
    spark.stop()
  }
}
