package io.sluice.it

import java.nio.file.{Files, Path}

import scala.jdk.CollectionConverters._

import com.fasterxml.jackson.databind.{JsonNode, ObjectMapper}

/** A table's commits, read from their files without Delta. */
object DeltaLogFiles {
  private val json = new ObjectMapper()

  final case class Commit(version: Int, actions: Seq[JsonNode]) {
    def paths(action: String): Set[String] = actions.filter(_.has(action)).map(_.at(s"/$action/path").asText).toSet
  }

  def commits(table: Path): Seq[Commit] =
    Checkout
      .tree(table.resolve("_delta_log"))
      .filter(_.getFileName.toString.matches("""\d{20}\.json"""))
      .sorted
      .map(file => Commit(file.getFileName.toString.take(20).toInt, Files.readAllLines(file).asScala.toSeq.map(json.readTree)))

  /** The data files in an unpartitioned table's folder that no commit has added. */
  def strays(table: Path): Set[String] =
    Checkout.tree(table, depth = 1).map(_.getFileName.toString).filter(_.endsWith(".parquet")).toSet --
      commits(table).flatMap(_.paths("add"))
}
