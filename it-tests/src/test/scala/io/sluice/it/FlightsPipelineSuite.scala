package io.sluice.it

import java.nio.file.Files

import org.scalatest.funsuite.AnyFunSuite

/** examples/flights through bin/sluice. The tests share one root, and run in order. */
class FlightsPipelineSuite extends AnyFunSuite {
  private val expected = FlightData.january
  private val root = Checkout.newFolder()
  private lazy val firstRun =
    Launch.of(Seq("run", "examples/flights", "--root", root), from = Checkout.home)

  test("a run accounts for every row, and plain Delta reads its tables") {
    assert(firstRun.exitCode == 0, firstRun.err)
    assert(firstRun.summary == expected.summary)
    expected.assertStoredIn(root.resolve("tables"))
  }

  test("progress goes to standard error, and Spark's log to a file") {
    assert(firstRun.err.contains("[6/6] daily_summary: done"))
    assert(firstRun.err.contains("on_time (warn)"))
    assert(!firstRun.err.contains("WARN") && !firstRun.err.contains("log4j"))
    assert(Files.exists(root.resolve("system/spark.log")))
  }

  test("a rerun from elsewhere with one feed missing finishes the others and doubles nothing") {
    assert(firstRun.exitCode == 0, firstRun.err)
    val elsewhere = Checkout.newFolder()
    val data = Files.createDirectory(elsewhere.resolve("my data"))
    for (file <- Seq("flights_JFK.csv.gz", "flights_LGA.csv.gz", "airlines.csv"))
      Files.copy(Checkout.flights.resolve("data").resolve(file), data.resolve(file))

    val rerun = Launch.of(
      Seq("run", Checkout.flights, "--root", elsewhere.relativize(root), "--var", "data=my data"),
      from = elsewhere)

    assert(rerun.exitCode == 1, rerun.err)
    val unfinished =
      Map("ewr" -> "failed", "airline_flights" -> "skipped", "daily_summary" -> "skipped")
    assert(rerun.summary == expected.summary ++ unfinished.view.mapValues(_ +: Seq.fill(5)("-")))
    assert("""pipeline.yaml:\d+: node 'ewr' failed: .*my data""".r.findFirstIn(rerun.err).nonEmpty)
    assert(!rerun.err.contains("\tat "))
    assert(Files.readString(root.resolve("system/spark.log")).contains("\tat "))
    expected.assertStoredIn(root.resolve("tables"))
    assert(Checkout.tree(elsewhere, depth = 1) == List(elsewhere, data))
  }

  test("sql sees a node's own rows, and prints nothing but its result") {
    assert(firstRun.exitCode == 0, firstRun.err)
    val query = "SELECT origin, count(*) AS n, 'Z\\u00fcrich ${x}' AS text FROM jfk GROUP BY origin"

    val result = Launch.of(Seq("sql", Checkout.flights, "--root", root, "--format", "json", query))

    val rows = expected.kept.count(_.feed == "jfk")
    assert(result == Launch(0, s"""{"origin":"JFK","n":$rows,"text":"Zürich $${x}"}\n""", ""))
  }
}
