package io.sluice.it

import java.nio.file.{Files, Path}

import com.fasterxml.jackson.databind.ObjectMapper
import org.scalatest.Tag
import org.scalatest.funsuite.AnyFunSuite

/** What only the real command has: signals, a lock between processes, its streams and its log. */
class RunnerSuite extends AnyFunSuite {
  private def project(): Path = {
    val folder = Checkout.newFolder()
    Files.writeString(Files.createDirectory(folder.resolve("in")).resolve("1.csv"), "id\n1\n2\n")
    Files.writeString(
      folder.resolve("pipeline.yaml"),
      """name: p
        |nodes:
        |  - name: ids
        |    source: {path: in, format: csv, schema: id INT, as_stream: true}
        |    sinks: [{table_name: raw.ids}]
        |  - name: leak
        |    on_request: true
        |    transformer: {nodes: [{expr: "SELECT raise_error('${secret:db/key}') IS NULL AS x"}]}
        |    sinks: [{table_name: leak}]
        |""".stripMargin)
    folder
  }

  private val secret = Map("SLUICE_SECRET_DB_KEY" -> "hunter2")

  test("a continuous run keeps another out, and ends cleanly on a signal", Tag("slow")) {
    val folder = project()
    val running = Launch.start(Seq("run", folder, "--continuous", "--format", "json"), environment = secret)
    val second =
      try {
        running.awaitError("[1/1] ids: done")
        Files.move(Files.writeString(folder.resolve("next"), "id\n3\n"), folder.resolve("in/2.csv"))
        running.awaitError("ids: 1 more rows")
        Launch.of(Seq("reset", folder), environment = secret)
      } finally running.process.destroy()
    val first = running.await()

    assert(second.exitCode == 1 && second.err.contains("[PIPELINE_BUSY]"), second.err)
    assert(first.exitCode == 0 && first.err.contains("Stopping") && !first.err.contains("\tat "), first.err)
    assert(new ObjectMapper().readTree(first.out).at("/nodes/0/writes/0/rows_written").asInt == 3)
    assert(PlainDelta.rows(folder.resolve(".sluice/tables/raw/ids"), "id").flatten.sorted == Seq("1", "2", "3"))
    assert(PlainDelta.rows(folder.resolve(".sluice/system/event_log"), "details").flatten.exists(_.contains("CANCELED")))
  }

  test("an edit that does not fit stops the plan and the run, which gives the command to paste", Tag("slow")) {
    val folder = project()
    val definition = folder.resolve("pipeline.yaml")
    assert(Launch.of(Seq("run", folder), environment = secret).exitCode == 0)
    Files.writeString(definition, Files.readString(definition).replace("as_stream: true", "as_stream: true, renames: {id: n}"))

    val plan = Launch.of(Seq("plan", folder), environment = secret)
    assert(plan.exitCode == 2 && plan.out.contains("changed  column id goes and column n comes"), plan.out + plan.err)
    val run = Launch.of(Seq("run", folder), environment = secret)
    assert(run.exitCode == 1 && run.err.contains("pipeline.yaml:3: node 'ids' failed: [DEFINITION_CHANGED]"), run.err)
    assert(run.err.contains(s" run '$folder' --refresh full --select ids"), run.err)
  }

  test("a plan leaves no trace, and a failure shows no secret", Tag("slow")) {
    val folder = project()

    val plan = Launch.of(Seq("plan", folder, "--refresh", "full"), environment = secret)
    assert(plan.exitCode == 0, plan.err)
    assert(plan.out.contains("writes   raw.ids (append)") && plan.out.contains("columns  id int"))
    assert(plan.out.contains("resets") && !Files.exists(folder.resolve(".sluice")))

    val run = Launch.of(Seq("run", folder, "--select", "leak"), environment = secret)
    val log = Files.readString(folder.resolve(".sluice/system/spark.log"))
    assert(run.exitCode == 1 && run.err.contains("pipeline.yaml:9: node 'leak' failed"), run.err)
    assert(log.contains("USER_RAISED_EXCEPTION") && !(log + run.err + run.out).contains("hunter2"))
  }
}
