package io.sluice.it

import java.nio.file.{Files, Path}
import java.time.LocalDate
import java.util.Locale
import java.util.zip.GZIPInputStream

import scala.io.Source
import scala.jdk.CollectionConverters._
import scala.util.Using

import org.scalatest.Assertions._

/** One line of a flights file. An empty cell is NULL. */
final case class Flight(cells: IndexedSeq[String]) {
  def apply(column: String): String = cells(FlightData.Columns.indexOf(column))
  def number(column: String): Option[Int] = apply(column).toIntOption
  def feed: String = apply("origin").toLowerCase(Locale.ROOT)
  def date: LocalDate = LocalDate.of(apply("year").toInt, apply("month").toInt, apply("day").toInt)

  def brokenRules: Seq[String] = Seq(
    "departed" -> number("dep_time").isDefined,
    "on_time" -> number("dep_delay").exists(_ <= 120),
    "plausible_arrival" -> number("arr_delay").exists(_ < 600)
  ).collect { case (rule, false) => rule }

  def isKept: Boolean = brokenRules.forall(_ == "on_time")
}

/** What the flights job must make of a data folder, worked out without Spark. */
final class FlightData(val flights: Seq[Flight], airlines: Map[String, String]) {
  import FlightData._

  val (kept, quarantined) = flights.partition(_.isKept)

  def where(keep: Flight => Boolean): FlightData = new FlightData(flights.filter(keep), airlines)

  /** The cells that a run's summary must have. */
  def summary: Map[String, Seq[String]] = {
    def line(written: Int, rejected: Int) =
      "done" +: Seq(written + rejected, written, rejected, 0).map(grouped) :+ "kernel"
    val feeds = Seq("ewr", "jfk", "lga").map { feed =>
      feed -> line(kept.count(_.feed == feed), quarantined.count(_.feed == feed))
    }
    feeds.toMap ++ Map(
      "airlines" -> line(airlines.size, 0),
      "airline_flights" -> line(kept.size, 0),
      "daily_summary" -> line(days.size, 0))
  }

  /** Compares every row of the shared table, its quarantine and the daily summary. */
  def assertStoredIn(tables: Path): Unit = {
    val columns = "_pipeline_writer" +: Columns.init
    assertSameRows(
      PlainDelta.rows(tables.resolve("flights"), columns: _*),
      kept.map(flight => flight.feed +: flight.cells.init))
    assertSameRows(
      PlainDelta.rows(
        tables.resolve("flights_quarantine"),
        columns :+ "array_join(_failed_expectations, ' ')": _*),
      quarantined.map(flight => flight.feed +: flight.cells.init :+ flight.brokenRules.mkString(" ")))
    assertSameRows(
      PlainDelta.rows(tables.resolve("airline_flights"), "date", "airline", "flight"),
      kept.map(flight => Seq(flight.date.toString, airlines(flight("carrier")), flight("flight"))))
    assertSameRows(
      PlainDelta.rows(
        tables.resolve("daily_summary"),
        Seq("date", "origin", "flights", "airlines", "miles", "mean_arr_delay"): _*),
      days)
  }

  private def days: Seq[Seq[String]] =
    kept.groupBy(flight => (flight.date, flight("origin"))).toSeq.map { case ((date, origin), day) =>
      val meanDelay = BigDecimal(day.flatMap(_.number("arr_delay")).sum) / day.size
      Seq[Any](
        date,
        origin,
        day.size,
        day.map(flight => airlines(flight("carrier"))).distinct.size,
        day.flatMap(_.number("distance")).sum,
        meanDelay.setScale(1, BigDecimal.RoundingMode.HALF_UP)).map(_.toString)
    }
}

object FlightData {
  val Columns: IndexedSeq[String] =
    ("year month day dep_time sched_dep_time dep_delay arr_time sched_arr_time arr_delay carrier " +
      "flight tailnum origin dest air_time distance hour minute time_hour").split(' ').toIndexedSeq

  lazy val january: FlightData = read(Checkout.flights.resolve("data"))

  def read(folder: Path): FlightData = {
    val flights = Seq("EWR", "JFK", "LGA").flatMap { airport =>
      val file = Files.newInputStream(folder.resolve(s"flights_$airport.csv.gz"))
      Using.resource(Source.fromInputStream(new GZIPInputStream(file))) { source =>
        source.getLines().drop(1).map(line => Flight(line.split(",", -1).toIndexedSeq)).toVector
      }
    }
    val airlines = Files.readAllLines(folder.resolve("airlines.csv")).asScala.drop(1).map { line =>
      val cells = line.replace("\"", "").split(",", 2)
      cells(0) -> cells(1)
    }
    new FlightData(flights, airlines.toMap)
  }

  private def grouped(count: Int): String = "%,d".formatLocal(Locale.ROOT, count)

  /** Shows a few differing rows, where a plain comparison would print thousands. */
  private def assertSameRows(actual: Seq[Seq[String]], expected: Seq[Seq[String]]): Unit = {
    val (missing, extra) = (expected.diff(actual).take(3), actual.diff(expected).take(3))
    assert(expected.nonEmpty && missing.isEmpty && extra.isEmpty)
  }
}
