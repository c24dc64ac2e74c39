package io.sluice.it

import java.nio.file.{Files, Path}
import java.util.concurrent.TimeUnit

import scala.jdk.CollectionConverters._
import scala.util.Try

import com.fasterxml.jackson.databind.ObjectMapper
import org.scalatest.Tag
import org.scalatest.concurrent.Eventually.{eventually, timeout}
import org.scalatest.funsuite.AnyFunSuite
import org.scalatest.time.SpanSugar._

/** However the command ends, it leaves none of Python's processes. The runtime comes from the jar. */
class PythonSignalsSuite extends AnyFunSuite {

  /** It has a child, and its regular expression never lets another thread of Python run. */
  private def project(code: String): Path = {
    val folder = Checkout.newFolder()
    Files.writeString(folder.resolve("main.py"), """import re, subprocess, dlt
      |def hang():
      |    subprocess.Popen(["sleep", "600"])
      |    print("now hanging")
      |    re.match("(a*)*b", "a" * 99)
      |""".stripMargin + code)
    folder
  }

  private def endWith(signal: String, arguments: Any*): Launch = {
    // A job that a script has put in the background would ignore Ctrl-C.
    val running = Launch.start(Seq[Any]("--default-signal=INT", Checkout.launcher) ++ arguments, launcher = Path.of("env"))
    try {
      running.awaitError("now hanging")
      val started = running.process.descendants.toList.asScala
      assert(started.size >= 2)
      new ProcessBuilder("bash", "-c", s"kill -$signal ${running.process.pid}").start().waitFor()
      assert(running.process.waitFor(30, TimeUnit.SECONDS))
      eventually(timeout(10.seconds))(assert(!started.exists(isRunning)))
      running.await()
    } finally running.process.destroyForcibly()
  }

  /** Java counts a process that has ended, until its parent has asked how. */
  private def isRunning(process: ProcessHandle) =
    process.isAlive && !Try(Files.readString(Path.of(s"/proc/${process.pid}/stat"))).toOption.exists(_.contains(") Z "))

  test("Ctrl-C stops a function that hangs, and what it printed is not in the JSON", Tag("services")) {
    val folder = project("""
      |@dlt.table
      |def hangs():
      |    if spark.range(1).columns == ["id"]:
      |        hang()
      |    return spark.range(1)
      |""".stripMargin)

    val run = endWith("INT", "run", folder, "--format", "json")

    assert(run.exitCode == 1 && run.err.contains("Stopping") && !run.err.contains("\tat "), run.err)
    assert(new ObjectMapper().readTree(run.out).at("/nodes/0/status").asText == "stopped", run.out)
  }

  for ((signal, exitCode) <- Seq("INT" -> 130, "KILL" -> 137)) {
    test(s"SIG$signal ends an import that hangs", Tag("services")) {
      val folder = project("hang()\n")

      val validate = endWith(signal, "validate", folder)

      assert(validate.exitCode == exitCode && !validate.err.contains("memory"), validate.err)
      assert(Checkout.tree(folder) == List(folder, folder.resolve("main.py")))
    }
  }
}
