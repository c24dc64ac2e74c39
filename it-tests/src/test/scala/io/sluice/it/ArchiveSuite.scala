package io.sluice.it

import java.io.File
import java.nio.file.{Files, Path}

import org.apache.commons.io.FileUtils
import org.scalatest.BeforeAndAfterAll
import org.scalatest.funsuite.AnyFunSuite

/** The archive of `mvn package`, unpacked outside the checkout, on a machine with Java alone. */
class ArchiveSuite extends AnyFunSuite with BeforeAndAfterAll {
  private lazy val outside = Files.createTempDirectory("with space ").toRealPath()

  private lazy val home: Path = {
    val archive = Checkout.home.resolve(s"connector/target/sluice-${Packaged.version}.tar")
    val unpacked = Launch.of(Seq("-xf", archive), from = outside, launcher = Path.of("tar"))
    assert(unpacked == Launch(0, "", ""))
    outside.resolve(s"sluice-${Packaged.version}")
  }

  override def afterAll(): Unit = FileUtils.deleteDirectory(outside.toFile)

  test("init and run need neither Maven nor its repository") {
    assert(sluice(Machine.java, "--version") == Launch(0, s"sluice ${Packaged.version}\n", ""))
    assert(sluice(Machine.java, "init", "shop").out.contains("/bin/sluice' run shop"))
    val run = sluice(Machine.java, "run", "shop")

    assert(run.exitCode == 0, run.err)
    def ids(table: String) =
      PlainDelta.rows(outside.resolve("shop/.sluice/tables").resolve(table), "order_id").flatten.sorted.mkString(" ")
    assert(ids("orders") == "1 2 3 5 7 8" && ids("orders_quarantine") == "4 6")
  }

  test("its class path has the build's libraries, from its own folder") {
    val echo = Machine.javaThatRuns("""printf '%s\n' "$@"""")

    val arguments = sluice(echo, "--help").out.linesIterator.toSeq

    val jars = arguments(arguments.indexOf("-cp") + 1).split(File.pathSeparator).toSeq.map(Path.of(_))
    assert(jars.filterNot(jar => jar.startsWith(home) && Files.exists(jar)).isEmpty)
    assert(Files.mismatch(jars.head, Packaged.jar) == -1)
    // In the build, a test's dependency may raise the version of a library that Spark has too.
    def names(paths: Seq[Path]) = paths.map(_.getFileName.toString.replaceFirst("""-\d+\.[\d.]*""", "")).sorted
    assert(names(jars.tail) == names(Packaged.sparkAndDelta))
  }

  test("it has the licences, the docs and the examples, and nothing that a build or a run left") {
    val files = Checkout.tree(home).filter(Files.isRegularFile(_)).map(home.relativize(_).toString)

    val wanted = Seq("LICENSE", "NOTICE", "README.md", "docs/runner.md", "examples/flights/data/flights_JFK.csv.gz")
    assert(wanted.diff(files).isEmpty)
    assert(files.filter(_.matches(""".*/(target|\.sluice)/.*""")).isEmpty)
    assert(Seq("bin/fetch-jars", "examples/kafka/broker").map(home.resolve).forall(Files.isExecutable))
    val licences = Files.readString(home.resolve("THIRD-PARTY.txt"))
    assert(Seq("org.apache.spark:spark-sql_2.13", "io.delta:delta-storage", "com.google.re2j:re2j").forall(licences.contains))
  }

  private def sluice(java: Path, arguments: String*): Launch = {
    val environment = Map(
      "PATH" -> Machine.shellTools().toString,
      "JAVA_HOME" -> java.toString,
      "HOME" -> outside.toString,
      "SLUICE_NO_ARCHIVE" -> "1")
    Launch.of(arguments, outside, home.resolve("bin/sluice"), mayBuild = true, environment)
  }
}
