package io.sluice.it

import java.nio.file.{Files, Path}

import io.sluice.it.RefreshingWriters.{rounds, rowsIn, writersOf}
import org.scalatest.Tag
import org.scalatest.funsuite.AnyFunSuite

/** One process names a log store that looks and then renames, so only Sluice's lock keeps the commits apart. */
class TwoProcessesSuite extends AnyFunSuite {
  private val writers = writersOf("a") ++ writersOf("b")

  test("8 writers in 2 processes refresh one table 25 times each, and every version is right", Tag("slow")) {
    val folder = Checkout.newFolder()
    val (table, signal) = (folder.resolve("table"), folder.resolve("go"))
    // Naming one of Delta's stores, as an application may for its other tables, makes no disk safer.
    val running = Seq(
      start(Nil, "a", table, signal),
      start(Seq("spark.delta.logStore.class=io.delta.storage.HDFSLogStore"), "b", table, signal))
    try {
      running.foreach(_.awaitError("Ready to refresh"))
      Files.createFile(signal)
      running.map(_.await()).foreach(Distribution.linesOf)
    } finally running.foreach(_.process.destroyForcibly())

    val commits = DeltaLogFiles.commits(table)
    assert(commits.map(_.version) == (0 until writers.size * rounds))
    val authors = checkEachVersion(table, commits)
    assert(PlainDelta.rows(table, "_pipeline_writer", "author", "round", "id").map(_.mkString(" ")).sorted ==
      writers.flatMap(rowsOf(_, rounds)).sorted)
    assert(DeltaLogFiles.strays(table).isEmpty)

    val changes = authors.zip(authors.tail).count { case (one, next) => one.head != next.head }
    info(s"${commits.size} commits, $changes of them after one of the other process")
    assert(changes >= 2, "The processes must have written at the same time.")
  }

  /** Each must swap one writer's last round for its next, and nothing else. Gives those writers. */
  private def checkEachVersion(table: Path, commits: Seq[DeltaLogFiles.Commit]): Seq[String] = {
    val rowsByFile = PlainDelta.spark.read.parquet(commits.flatMap(_.paths("add")).map(table.resolve(_).toString): _*)
      .selectExpr("_metadata.file_name", "concat_ws(' ', _pipeline_writer, author, round, id)")
      .collect().toSeq.groupMap(_.getString(0))(_.getString(1))
    var files = Set.empty[String]
    var reached = Map.empty[String, Int]
    for (commit <- commits) yield {
      val writer = rowsByFile(commit.paths("add").head).head.takeWhile(_ != ' ')
      reached += writer -> (reached.getOrElse(writer, 0) + 1)
      files = files -- commit.paths("remove") ++ commit.paths("add")
      assert(files.toSeq.flatMap(rowsByFile).sorted == reached.toSeq.flatMap((rowsOf _).tupled).sorted, s"version ${commit.version}")
      writer
    }
  }

  private def rowsOf(writer: String, round: Int) = (0 until rowsIn(round)).map(id => s"$writer $writer $round $id")

  private def start(settings: Seq[String], arguments: Any*): Launch.Running =
    Distribution.start(
      "spark-submit",
      Checkout.newFolder(),
      Distribution.sluice ++ Distribution.delta,
      Seq("spark.master=local[4]", "spark.sql.codegen.wholeStage=false") ++ settings,
      Seq[Any]("--class", "io.sluice.it.RefreshingWriters", Cluster.testJar) ++ arguments: _*)
}
