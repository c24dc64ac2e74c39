package io.sluice.it

import org.scalatest.funsuite.AnyFunSuite

/** The whole of nycflights13, which is not in the repository: `mvn verify -Dflights.data=DIR`. */
class FullYearSuite extends AnyFunSuite {
  private val data = sys.props.get("flights.data").filterNot(Set("", "null"))

  data.map(Checkout.home.resolve).foreach { folder =>
    test("the full year gives the reference values through the Kernel route") {
      val root = Checkout.newFolder()

      val run = Launch.of(Seq("run", Checkout.flights, "--root", root, "--var", s"data=$folder"))

      assert(run.exitCode == 0, run.err)
      assert(run.summary("ewr") == Seq("done", "120,835", "117,117", "3,718", "0", "kernel"))
      assert(run.summary("jfk") == Seq("done", "111,279", "109,061", "2,218", "0", "kernel"))
      assert(run.summary("lga") == Seq("done", "104,662", "101,129", "3,533", "0", "kernel"))
      def failures(rule: String) =
        s"$rule .*: ([\\d,]+) of".r.findAllMatchIn(run.err).map(_.group(1).replace(",", "").toInt).sum
      assert(Seq("departed", "plausible_arrival", "on_time").map(failures) == Seq(8255, 9469, 17978))

      val kept = PlainDelta.read(root.resolve("tables/flights"))
      val rejected = PlainDelta.read(root.resolve("tables/flights_quarantine"))
      val keptTotals = kept.selectExpr("count(*)", "sum(distance)", "sum(arr_delay)")
      assert(keptTotals.head().toSeq == Seq(327307L, 343127004L, 2225408L))
      val totals = kept
        .unionByName(rejected, allowMissingColumns = true)
        .selectExpr(
          "count(*)",
          "count_if(arr_delay IS NULL)",
          "count(DISTINCT tailnum)",
          "count_if(tailnum IS NULL)")
      assert(totals.head().toSeq == Seq(336776L, 9430L, 4043L, 2512L))
      FlightData.read(folder).assertStoredIn(root.resolve("tables"))
    }
  }
}
