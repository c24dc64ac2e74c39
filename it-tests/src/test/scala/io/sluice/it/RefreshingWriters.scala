package io.sluice.it

import java.nio.file.{Files, Path}
import java.util.concurrent.{Callable, Executors}

import scala.jdk.CollectionConverters._

import org.apache.spark.sql.SparkSession

/** One process whose four writers each refresh their rows of a table, again and again. */
object RefreshingWriters {
  val rounds = 25

  def writersOf(process: String): Seq[String] = (1 to 4).map(number => s"$process$number")

  def rowsIn(round: Int): Int = 3 + round % 5

  /** Takes the process's name, the table, and the file that tells it to begin. */
  def main(arguments: Array[String]): Unit = {
    val Array(process, table, signal) = arguments: @unchecked
    val spark = SparkSession.builder().getOrCreate()
    def refresh(path: String, writer: String, round: Int): Unit =
      spark.range(0, rowsIn(round).toLong, 1, 1).selectExpr(s"'$writer' AS author", s"$round AS round", "id")
        .write.format("pipeline").mode("overwrite")
        .option("shared.writer_id", writer)
        // A new comment takes the other route, through delta-spark.
        .options(if (round == rounds / 2 && writer.endsWith("1")) Map("metadata.comment" -> writer) else Map.empty[String, String])
        .save(path)

    // Warm, so that both processes race to create the table.
    refresh(s"$table-$process", process, 0)
    System.err.println("Ready to refresh")
    while (!Files.exists(Path.of(signal))) Thread.sleep(5)

    val threads = Executors.newCachedThreadPool()
    val work = writersOf(process).map[Callable[Unit]](writer => () => (1 to rounds).foreach(refresh(table, writer, _)))
    try threads.invokeAll(work.asJava).forEach(_.get)
    finally {
      threads.shutdown()
      spark.stop()
    }
  }
}
