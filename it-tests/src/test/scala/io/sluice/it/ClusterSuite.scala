package io.sluice.it

import java.nio.file.{Files, Path}

import com.fasterxml.jackson.databind.{JsonNode, ObjectMapper}
import io.sluice.it.Distribution.{delta, sluice}
import io.sluice.it.TaskFaults.{kill, stall}
import org.scalatest.funsuite.AnyFunSuite
import org.scalatest.{BeforeAndAfterAll, Tag}

/** spark-submit to a standalone cluster, whose executors get Sluice and Delta only as the job's jars. */
class ClusterSuite extends AnyFunSuite with BeforeAndAfterAll {
  private val json = new ObjectMapper()
  private var started = Option.empty[Cluster]

  private def cluster = {
    started = started.orElse(Some(new Cluster))
    started.get
  }

  override def afterAll(): Unit = started.foreach(_.close())

  test("the connector writes each row once, though an executor is killed and tasks are speculated", Tag("services")) {
    val lake = Checkout.newFolder()
    val settings = Seq(
      "spark.serializer=org.apache.spark.serializer.KryoSerializer",
      s"spark.sql.catalog.pipeline.warehouse=$lake",
      // A task for each file, so that the stream's batch has several.
      "spark.sql.files.openCostInBytes=1g")

    val application = cluster.submit(
      Checkout.newFolder(), sluice ++ delta, settings, "--class", "io.sluice.it.ClusterApplication", Cluster.testJar, lake)

    assertFaults(application, stalls = 4)
    val refresh = Seq(1000, 890, 10, 100)
    val merge = Seq(100, 100, 0, 0)
    val results = application.lines.map(json.readTree)
    assert(results.map(counts) == Seq(refresh, refresh, merge, merge, Seq(100, 90, 0, 10), refresh, Seq(890, 890, 0, 0)))
    for (result <- Seq(results(1), results(5))) {
      assert(result.findValuesAsText("failed").toArray.toSeq.sortBy(_.toString) == Seq("0", "10", "100"))
    }
    assert(Seq("inserted", "updated", "deleted").map(results(3).findValue(_).asInt) == Seq(50, 40, 10))

    val (rejected, others) = (1000 until 3000).partition(_ % 100 == 0)
    val kept = others.filter(_ % 10 != 7)
    def owned(ids: Seq[Int]) = ids.map(id => s"$id ${if (id < 2000) "west" else "east"}")
    assertRows(lake.resolve("orders"), "id", "_pipeline_writer")(owned(kept))
    assertRows(lake.resolve("orders_quarantine"), "id", "_pipeline_writer")(owned(rejected))
    assertRows(lake.resolve("history"), "id", "value")((0 until 50).map(id => s"$id v1") ++ (60 until 150).map(id => s"$id v2"))
    assertRows(lake.resolve("shop/items"), "id", "shelf")((10 until 90).map(id => s"$id ${id % 6}"))
    assertRows(lake.resolve("copy"), "id")(kept.filter(_ < 2000))
    assert(DeltaLogFiles.strays(lake.resolve("orders")).nonEmpty, "The kill must fall inside the write.")
  }

  test("so does the runner", Tag("services")) {
    val folder = Checkout.newFolder()
    val tables = folder.resolve(".sluice/tables")
    // More files than the driver inspects by itself.
    for (file <- 0 until 40) {
      Files.writeString(
        Files.createDirectories(folder.resolve("in")).resolve(s"$file.csv"),
        (file * 25 until (file + 1) * 25).mkString("id\n", "\n", "\n"))
    }
    Files.writeString(folder.resolve("pipeline.yaml"), s"""name: p
      |nodes:
      |  - name: orders
      |    source: {path: in, format: csv, infer_schema: true, as_stream: true}
      |    transformer: {nodes: [{expr: "SELECT id FROM {df} WHERE ${stall("id = 520", tables.resolve("orders"), 0)}"}]}
      |    expectations: [{name: not_round, expr: id % 100 <> 0, action: quarantine}]
      |    sinks: [{table_name: orders, shared: true}]
      |  - name: copies
      |    source: {node_name: orders}
      |    sinks:
      |      - {path: plain, format: parquet}
      |      # Its rule gives it a second write, from rows that the executors keep.
      |      - {table_name: copy, expect: {alive: "${kill("id = 520", folder.resolve("killed"))}"}}
      |""".stripMargin)

    val application = cluster.submit(
      folder, Cluster.testJar.toString +: delta, Nil, sluice.head, "run", folder, "--format", "json")

    assertFaults(application, stalls = 1)
    // Only the runner's own log hides secrets.
    assert(Files.readString(folder.resolve(".sluice/system/spark.log")).contains("Lost executor"))
    assert(!application.err.contains("Lost executor"))
    val result = json.readTree(application.lines.mkString)
    assert(Seq(0, 1).map(node => counts(result.at(s"/nodes/$node/writes/0"))) == Seq(Seq(1000, 990, 10, 0), Seq(990, 990, 0, 0)))
    val (rejected, kept) = (0 until 1000).partition(_ % 100 == 0)
    assertRows(tables.resolve("orders"), "id")(kept)
    assertRows(tables.resolve("orders_quarantine"), "id")(rejected)
    assertRows(tables.resolve("copy"), "id")(kept)
    assert(PlainDelta.spark.read.parquet(folder.resolve("plain").toString).collect().map(_.getLong(0)).sorted.toSeq == kept)
    assert(DeltaLogFiles.strays(tables.resolve("copy")).nonEmpty, "The kill must fall inside the write.")
  }

  test("a Python pipeline's UDF runs on the executors, with the project's own module", Tag("services")) {
    val folder = Checkout.newFolder()
    Files.writeString(folder.resolve("labels.py"), """import sys
      |PREFIX = "no. "
      |def label(number):
      |    assert "labels" not in sys.modules, "It must not depend on the driver's disk."
      |    return PREFIX + str(number)
      |""".stripMargin)
    Files.writeString(folder.resolve("main.py"), """import dlt, labels
      |from pyspark.sql.functions import udf
      |@dlt.table
      |def labelled():
      |    return spark.range(0, 4, 1, 2).select(udf(labels.label)("id").alias("label"))
      |""".stripMargin)

    val application = cluster.submit(folder, delta, Nil, sluice.head, "run", folder, "--format", "json")

    assert(application.executorsThatWorked.nonEmpty && !application.executorsThatWorked("driver"))
    assert(counts(json.readTree(application.lines.mkString).at("/nodes/0/writes/0")) == Seq(4, 4, 0, 0))
    assertRows(folder.resolve(".sluice/tables/labelled"), "label")((0 until 4).map(id => s"no. $id"))
  }

  private def assertFaults(application: Cluster.Application, stalls: Int): Unit = {
    import application.{executorsKilled, executorsThatWorked, speculativeWins}
    info(s"${executorsThatWorked.size} executors worked, $executorsKilled killed, $speculativeWins speculative attempts won")
    assert(executorsThatWorked.size >= 2 && executorsKilled == 1 && speculativeWins >= stalls)
  }

  private def counts(result: JsonNode): Seq[Int] =
    Seq("in", "written", "quarantined", "dropped").map(name => result.path(s"rows_$name").asInt(-1))

  private def assertRows(table: Path, columns: String*)(expected: Seq[Any]): Unit =
    assert(PlainDelta.rows(table, columns: _*).map(_.mkString(" ")).sorted == expected.map(_.toString).sorted, table)
}
