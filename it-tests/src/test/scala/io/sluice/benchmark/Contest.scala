package io.sluice.benchmark

import org.apache.spark.sql.DataFrame
import org.apache.spark.sql.functions.{col, count, lit, sum, xxhash64}

/** One piece of work, done by Sluice and by delta-spark in turn. Each side gets the round's number.
  *
  * @param tables
  *   what the two sides wrote, in pairs that must be equal
  */
final case class Contest(
    name: String,
    warmUps: Int,
    rounds: Int,
    sluice: Int => Unit,
    delta: Int => Unit,
    tables: () => Seq[(DataFrame, DataFrame)]) {

  /** Interleaved, and each side goes first in every other round, so drift hits both alike. */
  def run(): Contest.Outcome = {
    val times = (0 until warmUps + rounds).map { round =>
      if (round % 2 == 0) (Contest.time(sluice(round)), Contest.time(delta(round)))
      else (Contest.time(delta(round)), Contest.time(sluice(round))).swap
    }
    tables().foreach { case (ours, theirs) =>
      require(Contest.digest(ours) == Contest.digest(theirs), s"$name: the tables differ")
    }
    val (ours, theirs) = times.drop(warmUps).unzip
    Contest.Outcome(name, Contest.Times(ours.sorted), Contest.Times(theirs.sorted))
  }
}

object Contest {
  final case class Times(sorted: Seq[Double]) {
    def median: Double = quantile(0.5)

    private def quantile(fraction: Double) = {
      val position = (sorted.size - 1) * fraction
      (sorted(position.floor.toInt) + sorted(position.ceil.toInt)) / 2
    }

    override def toString: String = f"$median%.0f (${quantile(0.25)}%.0f-${quantile(0.75)}%.0f)"
  }

  final case class Outcome(name: String, sluice: Times, delta: Times) {
    def row: String = f"| $name | $sluice | $delta | ${sluice.median / delta.median}%.2f |"
  }

  private def time(work: => Unit): Double = {
    val start = System.nanoTime()
    work
    (System.nanoTime() - start) / 1e6
  }

  private def digest(table: DataFrame) = {
    val hash = xxhash64(table.columns.sorted.toSeq.map(col): _*).cast("decimal(38,0)")
    table.agg(count(lit(1)), sum(hash)).head()
  }
}
