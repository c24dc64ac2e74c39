package io.sluice.it

import java.nio.file.{Files, Path}
import java.nio.file.attribute.FileTime

import org.scalatest.Tag
import org.scalatest.concurrent.Eventually.{eventually, timeout}
import org.scalatest.funsuite.AnyFunSuite
import org.scalatest.time.SpanSugar._

/** bin/sluice itself: building, missing tools and exit codes. */
class LauncherSuite extends AnyFunSuite {
  test("a fresh checkout builds on first use, through a link, and again only when stale", Tag("slow")) {
    val checkout = Checkout.freshCopy()
    val links = Checkout.newFolder()
    val link = links.resolve("sluice")
    Files.createSymbolicLink(link, links.relativize(checkout.resolve("bin/sluice")))
    def help() = Launch.of(Seq("--help"), launcher = link, mayBuild = true)

    val first = help()
    assert(first.exitCode == 0, first.err)
    assert(first.out.startsWith("Usage: sluice") && first.err.startsWith("Building Sluice"))
    assert(help() == Launch(0, first.out, ""))

    val jar = Checkout.jarIn(checkout)
    Files.setLastModifiedTime(jar, FileTime.fromMillis(0))
    Files.writeString(checkout.resolve("connector/pom.xml"), "not a pom")
    val stale = help()
    assert(stale.exitCode == 1 && stale.out.isEmpty && stale.err.contains("The build failed"))
    assert(Files.exists(jar))
  }

  test("classes are archived after the first run that commits, and again for a new jar") {
    val checkout = Checkout.freshCopy()
    val output = Files.createDirectories(checkout.resolve("connector/target"))
    val jar = Files.createFile(output.resolve(Checkout.jarIn(Checkout.home).getFileName))
    Files.writeString(output.resolve("spark.classpath"), jar.toString)
    // A real archive takes a minute. This Java prints its options, and fills the files that they name.
    val home = Machine.javaThatRuns("""echo 'openjdk version "17.0.1"' >&2
      |for option; do case $option in
      |  -XX:DumpLoadedClassList=*) echo "$LOADED" >"${option#*=}" ;;
      |  -XX:SharedArchiveFile=*) if [ "$1" = -Xshare:dump ]; then sleep 1; echo classes >"${option#*=}"; fi ;;
      |esac; done
      |echo "$@"
      |""".stripMargin)
    def options(command: String, variables: (String, String)*): Seq[String] = {
      val launch = Launch.of(Seq(command), launcher = checkout.resolve("bin/sluice"), mayBuild = true,
        environment = Map("JAVA_HOME" -> home.toString, "LOADED" -> "io/sluice/format/delta/action/KernelHistory") ++ variables)
      assert(launch.exitCode == 0 && !launch.err.contains("Building"), launch.err)
      eventually(timeout(1.minute))(assert(!Files.exists(output.resolve("class-archive/draft"))))
      Seq("DumpLoadedClassList", "SharedArchiveFile").filter(launch.out.contains)
    }

    assert(options("validate").isEmpty && options("run", "SLUICE_NO_BUILD" -> "1").isEmpty)
    assert(options("run", "LOADED" -> "too little") == Seq("DumpLoadedClassList"))
    assert(options("run") == Seq("DumpLoadedClassList"))
    assert(options("validate") == Seq("SharedArchiveFile"))
    assert(options("run", "SLUICE_NO_ARCHIVE" -> "1").isEmpty)
    Files.setLastModifiedTime(jar, FileTime.fromMillis(System.currentTimeMillis()))
    assert(options("run") == Seq("DumpLoadedClassList"))
  }

  test("missing Java is named") {
    val result = Launch.of(Seq("--help"), environment = Map("PATH" -> Machine.shellTools().toString))
    assert(result.exitCode == 1 && result.err.startsWith("sluice: Java was not found"))
  }

  test("a Java older than 17 is named") {
    val home = Machine.javaThatRuns("echo 'openjdk version \"1.8.0_392\"' >&2\n")

    val result = Launch.of(Seq("--help"), environment = Map("JAVA_HOME" -> home.toString))

    assert(result.exitCode == 1)
    assert(result.err.contains("Java 17 or later is needed") && result.err.contains("is Java 8"))
  }

  test("missing Maven is named when there is something to build") {
    val result = Launch.of(
      Seq("--help"),
      launcher = Checkout.freshCopy().resolve("bin/sluice"),
      mayBuild = true,
      environment = Map("PATH" -> Machine.shellTools().toString, "JAVA_HOME" -> Machine.java.toString))
    assert(result.exitCode == 1 && result.err.startsWith("sluice: Maven was not found"))
  }

  test("a bad definition exits with 2, names its line and writes nothing") {
    val folder = pipeline("""name: p
      |nodes:
      |  - name: a
      |    transformer: {nodes: [{expr: SELECT 1 AS id}]}
      |    sinks:
      |      - path: out/${vars.zone}
      |""")

    val result = Launch.of(Seq("run", "pipeline.yaml"), from = folder)

    assert(result.exitCode == 2 && result.out.isEmpty)
    assert(result.err.startsWith("pipeline.yaml:6: [VARIABLE_UNKNOWN] variable 'zone'"))
    assert(Checkout.tree(folder) == List(folder, folder.resolve("pipeline.yaml")))
  }

  test("a query in a mistyped root names the run to make, and leaves nothing there", Tag("slow")) {
    val folder = pipeline("name: p\nnodes: [{name: a, source: {data: {id: [1]}}, sinks: [{table_name: a}]}]")

    val result = Launch.of(Seq("sql", ".", "--root", "typo", "SELECT * FROM a"), from = folder)

    assert(result.exitCode == 2 && result.err.trim.endsWith("sluice run . --root typo"), result.err)
    assert(Checkout.tree(folder) == List(folder, folder.resolve("pipeline.yaml")))
  }

  private def pipeline(yaml: String): Path =
    Files.writeString(Checkout.newFolder().resolve("pipeline.yaml"), yaml.stripMargin).getParent
}
