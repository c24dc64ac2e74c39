package io.sluice.it

import java.io.File
import java.nio.file.{Files, Path}
import java.util.concurrent.TimeUnit

import scala.util.Random

import org.scalatest.Tag
import org.scalatest.funsuite.AnyFunSuite

/** kill -9 on bin/sluice. -Dkills=N asks for more kills, and -Dseed=N for other moments. */
class KilledRunSuite extends AnyFunSuite {
  private val kills = Integer.getInteger("kills", 2).toInt
  private val seed = Integer.getInteger("seed", 1).toInt
  private val killsInARound = (kills / 2).max(1).min(4)
  private val quick = Seq(
    "spark.sql.shuffle.partitions=1",
    "spark.sql.adaptive.enabled=false",
    "spark.sql.codegen.wholeStage=false",
    "spark.sql.codegen.factoryMode=NO_CODEGEN",
    "spark.sql.codegen.cache.maxEntries=2000",
    "spark.databricks.delta.snapshotPartitions=1").flatMap(Seq("--conf", _))
  private val tables = Seq("orders", "orders_quarantine", "history", "totals", "loads", "loads_quarantine", "large")

  private val pipeline =
    """name: p
      |nodes:
      |  - name: east
      |    source: {path: east, format: csv, infer_schema: true, as_stream: true, reader_kwargs: {maxFilesPerTrigger: 1}}
      |    expectations: &rules [{name: not_round, expr: id % 10 <> 0, action: quarantine}]
      |    sinks: [{table_name: orders, shared: true}]
      |  - name: west
      |    source: {path: west, format: csv, infer_schema: true, as_stream: true, reader_kwargs: {maxFilesPerTrigger: 1}}
      |    expectations: *rules
      |    sinks: [{table_name: orders, shared: true}, {table_name: plain, format: parquet}]
      |  - name: history
      |    source: {path: east, format: csv, infer_schema: true, as_stream: true, reader_kwargs: {maxFilesPerTrigger: 2}}
      |    sinks:
      |      - table_name: history
      |        merge_cdc_options: {primary_keys: [customer], order_by: id, scd_type: 2}
      |  - name: totals
      |    source: {table_name: orders, as_stream: true}
      |    transformer: {nodes: [{expr: "SELECT customer, count(*) AS orders FROM {df} GROUP BY customer"}]}
      |    sinks: [{table_name: totals, mode: complete}]
      |  - name: loads
      |    source: {path: west, format: csv, infer_schema: true}
      |    expectations: *rules
      |    sinks: [{table_name: loads, mode: append}]
      |  - name: large
      |    source: {node_name: loads, filter: id >= 100}
      |    sinks: [{table_name: large, mode: append}]
      |""".stripMargin

  test("a run that is killed at random moments and run again leaves the tables of an undisturbed one", Tag("slow")) {
    val project = newProject()
    val undisturbed = Checkout.newFolder()
    finish(project, undisturbed)
    val expected = contents(undisturbed)
    assert(expected.view.mapValues(_.size).toMap ==
      Map("orders" -> 108, "orders_quarantine" -> 12, "history" -> 60, "totals" -> 7, "plain" -> 54,
        "loads" -> 54, "loads_quarantine" -> 6, "large" -> 18))
    // The last tenth is left out, since a run could end before the signal reaches it.
    val span = progress(undisturbed, since = 0) * 9 / 10

    val random = new Random(seed)
    var root = undisturbed
    for ((count, round) <- (1 to kills).grouped(killsInARound).map(_.size).zipWithIndex) {
      // Every other round interrupts a full refresh, which plain runs must then finish.
      val refreshes = round % 2 == 1
      if (!refreshes) root = Checkout.newFolder()
      val since = System.currentTimeMillis()
      val moments = Seq.tabulate(count)(part => 1 + (part * span + random.nextInt(span)) / count)
      for (moment <- moments) {
        val flags = if (refreshes && moment == moments.head) Seq("--refresh", "full") else Nil
        killAt(start(project, root, flags), () => progress(root, since), moment)
      }
      finish(project, root)

      val story = s"seed $seed, ${if (refreshes) "refresh" else "first run"} killed at files ${moments.mkString(", ")} of $span"
      assert(contents(root) == expected, story)
      info(story)
    }
  }

  private def newProject(): Path = {
    val folder = Checkout.newFolder()
    Files.writeString(folder.resolve("pipeline.yaml"), pipeline)
    for ((ids, file) <- (0 until 120).grouped(20).zipWithIndex) {
      Files.writeString(
        Files.createDirectories(folder.resolve(if (file < 3) "east" else "west")).resolve(s"$file.csv"),
        ids.map(id => s"$id,${id % 7},${id * 3}").mkString("id,customer,amount\n", "\n", "\n"))
    }
    folder
  }

  private def start(project: Path, root: Path, flags: Seq[String]): Launch.Running =
    Launch.start(Seq[Any]("run", project, "--root", root) ++ quick ++ flags)

  private def finish(project: Path, root: Path): Unit = {
    val run = start(project, root, Nil).await()
    assert(run.exitCode == 0, run.err)
  }

  /** Waits for at least one new file, so that no kill hits a run that is still starting. */
  private def killAt(run: Launch.Running, files: () => Int, moment: Int): Unit = {
    val wanted = moment.max(files() + 1)
    val deadline = System.nanoTime() + TimeUnit.MINUTES.toNanos(10)
    while (files() < wanted && System.nanoTime() < deadline && !run.process.waitFor(10, TimeUnit.MILLISECONDS)) {}
    val reached = System.nanoTime() < deadline
    run.process.destroyForcibly()
    val ended = run.await()
    assert(reached && ended.exitCode == 137, ended.err)
  }

  /** How many files the tables and checkpoints have gained. Drafts and checksums count too. */
  private def progress(root: Path, since: Long): Int = {
    def count(file: File): Int =
      Option(file.listFiles()).fold(if (file.lastModified > since) 1 else 0)(_.map(count).sum)
    Seq("tables", "checkpoints").map(name => count(root.resolve(name).toFile)).sum
  }

  private def contents(root: Path): Map[String, Seq[String]] = {
    val folder = root.resolve("tables")
    val frames = tables.map(name => name -> PlainDelta.read(folder.resolve(name))) :+
      ("plain" -> PlainDelta.spark.read.parquet(folder.resolve("plain").toString))
    frames.toMap.view.mapValues(_.drop("_quarantined_at").collect().map(_.toString).toSeq.sorted).toMap
  }
}
