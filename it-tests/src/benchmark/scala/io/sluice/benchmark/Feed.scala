package io.sluice.benchmark

import org.apache.spark.sql.{Encoders, Row}
import org.apache.spark.sql.execution.streaming.runtime.MemoryStream

/** A running query that takes 1,000 flights at a time into a table. */
final class Feed(bench: Bench, format: String, table: String, options: Map[String, String] = Map.empty) {
  private val rows = bench.flights.take(1000).toSeq
  private val source = MemoryStream[Row](Encoders.row(bench.flights.schema), bench.spark)
  private val query = source.toDF().writeStream.format(format).options(options)
    .option("checkpointLocation", bench.path(s"$table-checkpoint")).start(bench.path(table))

  def sendBatch(): Unit = {
    source.addData(rows)
    query.processAllAvailable()
  }

  def stop(): Unit = query.stop()
}
