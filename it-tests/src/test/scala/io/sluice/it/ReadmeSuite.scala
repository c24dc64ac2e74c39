package io.sluice.it

import java.nio.file.{Files, Paths}

import org.scalatest.Tag
import org.scalatest.funsuite.AnyFunSuite

/** Types the README's walk into a shell, line by line. */
class ReadmeSuite extends AnyFunSuite {
  test("a newcomer can init, break a rule, find the bad rows, fix the rule and replay them", Tag("slow")) {
    val folder = Checkout.newFolder()
    Files.createSymbolicLink(folder.resolve("bin"), Checkout.launcher.getParent)
    val tables = folder.resolve("shop/.sluice/tables")
    val lines = Files
      .readString(Checkout.home.resolve("README.md"))
      .linesIterator
      .dropWhile(_ != "## Try it")
      .dropWhile(_ != "```sh")
      .drop(1)
      .takeWhile(_ != "```")

    def next(words: String): Launch = {
      val line = lines.next()
      assert(line.contains(words))
      val launch = Launch.of(Seq("-c", line), from = folder, launcher = Paths.get("/bin/sh"))
      assert(launch.exitCode == 0, s"$line: ${launch.err}")
      launch
    }
    def ids(table: String) = PlainDelta.rows(tables.resolve(table), "order_id").flatten.sorted.mkString(" ")

    assert(next("init").out.contains("sluice run shop"))
    next("sed")
    assert(next("run").summary("orders").take(4) == Seq("done", "8", "4", "4"))
    next("report")
    val report = Files.readString(folder.resolve("report.html"))
    assert(report.contains("sane_quantity") && report.contains(">340.00<"), "order 5's amount")
    next("sed")
    assert(next("quarantine replay").summary("orders").take(4) == Seq("done", "4", "2", "2"))
    assert(next("quarantine list").out.linesIterator.exists(_.matches("""orders .* \(all\) +2""")))

    assert(!lines.hasNext)
    assert(ids("orders") == "1 2 3 5 7 8")
    assert(ids("orders_quarantine") == "4 6")
  }
}
