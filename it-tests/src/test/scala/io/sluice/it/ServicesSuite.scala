package io.sluice.it

import java.io.IOException
import java.net.{InetAddress, ServerSocket, Socket}
import java.nio.file.Files

import scala.util.{Try, Using}

import org.scalatest.Tag
import org.scalatest.concurrent.Eventually
import org.scalatest.funsuite.AnyFunSuite
import org.scalatest.time.SpanSugar._

/** Pipelines that need a server, through bin/sluice, which fetches their connectors. */
class ServicesSuite extends AnyFunSuite with Eventually {
  private val services = Tag("services")
  private val loopback = InetAddress.getByName("127.0.0.1")

  test("examples/kafka takes each run's new changes into the history", services) {
    val (root, producerRoot) = (Checkout.newFolder(), Checkout.newFolder())
    withBroker { brokers =>
      def run(arguments: Any*): Launch = {
        val result = Launch.of("run" +: arguments :+ "--var" :+ s"brokers=$brokers", from = Checkout.home)
        assert(result.exitCode == 0, result.err)
        result
      }
      for (batch <- 1 to 2) {
        run("examples/kafka/producer", "--root", producerRoot, "--var", s"batch=$batch")
        val taken = run("examples/kafka", "--root", root)
        assert(taken.summary("history").contains(if (batch == 1) "6" else "3"), taken.out)
      }
    }

    val history = PlainDelta.rows(root.resolve("tables/customer_history"), "id", "valid_from", "city", "valid_to")
    assert(history.map(_.mkString(" ").trim).sorted == Seq(
      "1 2024-01-05 Leeds 2024-02-10",
      "1 2024-02-10 York 2024-03-01",
      "1 2024-03-01 Leeds",
      "2 2024-01-09 Porto 2024-04-02",
      "2 2024-04-02 Braga",
      "3 2024-01-12 Lyon 2024-02-20",
      "3 2024-02-20 Nice 2024-03-15",
      "4 2024-03-20 Graz"))
  }

  test("a run fetches Avro and a driver, validate does not, and no password is shown or kept", services) {
    val (folder, cache) = (Checkout.newFolder(), Checkout.newFolder())
    def launch(command: String) =
      Launch.of(Seq(command, "."), from = folder, environment = Map("XDG_CACHE_HOME" -> cache.toString))

    Using.resource(new ServerSocket(0, 50, loopback)) { silent =>
      val url = s"jdbc:postgresql://127.0.0.1:${silent.getLocalPort}/shop"
      Files.writeString(folder.resolve("pipeline.yaml"), s"""name: p
        |nodes:
        |  - name: codes
        |    source: {data: {code: [007]}}
        |    sinks: [{path: codes, format: avro}]
        |  - name: silent
        |    source: {format: jdbc, reader_kwargs: {url: "$url?loginTimeout=1&password=hunter2", dbtable: t}}
        |    sinks: [{table_name: silent}]
        |  - name: malformed
        |    source: {format: jdbc, reader_kwargs: {url: "$url?password=hunter2%zz", dbtable: t}}
        |    sinks: [{table_name: malformed}]
        |""".stripMargin)

      assert(launch("validate").exitCode == 0 && Checkout.tree(cache) == List(cache))
      val run = launch("run")

      assert(run.exitCode == 1 && run.err.contains("Fetching org.postgresql:postgresql:"), run.err)
      assert(run.err.contains(s"[SERVER_FAILED] Cannot read '$url t'"), run.err)
      assert(Checkout.tree(folder.resolve("codes")).exists(_.toString.endsWith(".avro")))
      val log = Files.readString(folder.resolve(".sluice/system/spark.log"))
      assert(log.contains("password=***") && !(run.out + run.err + log).contains("hunter2"))
    }
  }

  private def withBroker(body: String => Unit): Unit = {
    val Seq(port, controller) = Using.Manager { use =>
      Seq.fill(2)(use(new ServerSocket(0, 1, loopback)).getLocalPort)
    }.get: @unchecked
    val folder = Checkout.newFolder()
    val broker = new ProcessBuilder(
      Checkout.home.resolve("examples/kafka/broker").toString,
      port.toString,
      folder.toString,
      s"listeners=PLAINTEXT://127.0.0.1:$port,CONTROLLER://127.0.0.1:$controller",
      s"controller.quorum.voters=1@127.0.0.1:$controller")
      .redirectErrorStream(true)
      .redirectOutput(folder.resolve("log").toFile)
      .start()
    try {
      eventually(timeout(5.minutes), interval(200.millis)) {
        assert(!broker.isAlive || Try(new Socket(loopback, port).close()).isSuccess)
      }
      if (!broker.isAlive) throw new IOException(Files.readString(folder.resolve("log")))
      body(s"127.0.0.1:$port")
    } finally {
      broker.destroy()
      broker.waitFor()
    }
  }
}
