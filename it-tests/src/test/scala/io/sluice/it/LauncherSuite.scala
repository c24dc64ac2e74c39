package io.sluice.it

import java.nio.file.{Files, Path, Paths}
import java.nio.file.attribute.FileTime

import org.scalatest.funsuite.AnyFunSuite

/** bin/sluice itself: building, missing tools and exit codes. */
class LauncherSuite extends AnyFunSuite {
  test("a fresh checkout builds on first use, through a link, and again only when stale") {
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

  test("missing Java is named") {
    val result = Launch.of(Seq("--help"), environment = Map("PATH" -> shellTools().toString))
    assert(result.exitCode == 1 && result.err.startsWith("sluice: Java was not found"))
  }

  test("a Java older than 17 is named") {
    val home = Checkout.newFolder()
    val java = Files.createDirectory(home.resolve("bin")).resolve("java")
    Files.writeString(java, "#!/bin/sh\necho 'openjdk version \"1.8.0_392\"' >&2\n")
    java.toFile.setExecutable(true)

    val result = Launch.of(Seq("--help"), environment = Map("JAVA_HOME" -> home.toString))

    assert(result.exitCode == 1)
    assert(result.err.contains("Java 17 or later is needed") && result.err.contains("is Java 8"))
  }

  test("missing Maven is named when there is something to build") {
    val result = Launch.of(
      Seq("--help"),
      launcher = Checkout.freshCopy().resolve("bin/sluice"),
      mayBuild = true,
      environment = Map("PATH" -> shellTools().toString, "JAVA_HOME" -> sys.props("java.home")))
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

  private def pipeline(yaml: String): Path =
    Files.writeString(Checkout.newFolder().resolve("pipeline.yaml"), yaml.stripMargin).getParent

  /** A PATH with what the script itself needs, and neither Java nor Maven. */
  private def shellTools(): Path = {
    val folder = Checkout.newFolder()
    for (tool <- Seq("bash", "dirname", "find", "readlink")) {
      val found = sys.env("PATH").split(':').map(Paths.get(_, tool)).find(Files.isExecutable)
      Files.createSymbolicLink(folder.resolve(tool), found.get)
    }
    folder
  }
}
