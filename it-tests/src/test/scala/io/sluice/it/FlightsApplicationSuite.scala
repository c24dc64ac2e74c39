package io.sluice.it

import java.nio.charset.StandardCharsets.UTF_8
import java.nio.file.{Files, Path}
import java.util.zip.GZIPOutputStream

import scala.util.Using

import io.sluice.Sluice
import io.sluice.examples.Flights
import org.scalatest.funsuite.AnyFunSuite

/** The Java example, on the packaged jar. */
class FlightsApplicationSuite extends AnyFunSuite {
  private val january = Checkout.flights.resolve("data")

  test("the connector under test is the packaged jar, with its libraries relocated") {
    val source = classOf[Sluice].getProtectionDomain.getCodeSource.getLocation
    assert(Path.of(source.toURI) == Checkout.jarIn(Checkout.home))
    assertThrows[ClassNotFoundException](Class.forName("picocli.CommandLine"))
    // Spark 4.2 brings a SnakeYAML of its own, so the jar itself is asked.
    scala.util.Using.resource(new java.util.zip.ZipFile(Path.of(source.toURI).toFile)) { jar =>
      assert(jar.getEntry("org/yaml/snakeyaml/Yaml.class") == null)
      assert(jar.getEntry("io/sluice/shaded/snakeyaml/Yaml.class") != null)
    }
  }

  test("it writes the pipeline's tables, then refreshes one feed without touching the others") {
    val spark = PlainDelta.spark
    val tables = Checkout.newFolder()
    def otherFiles = PlainDelta
      .read(tables.resolve("flights"))
      .where("origin <> 'JFK'")
      .select("_metadata.file_path")
      .distinct()
      .collect()
      .toSet

    Flights.main(Array(january.toString, tables.toString))
    FlightData.january.assertStoredIn(tables)
    assert(Sluice.lastResult(spark).get.committer == "kernel")
    val before = otherFiles

    val corrected = FlightData.january.where(each => each.feed != "jfk" || each("day") == "1")
    Flights.main(Array(folderWithJfkOnly(corrected).toString, tables.toString, "JFK"))

    corrected.assertStoredIn(tables)
    assert(otherFiles == before)
  }

  private def folderWithJfkOnly(data: FlightData): Path = {
    val folder = Checkout.newFolder()
    val lines = FlightData.Columns +: data.flights.filter(_.feed == "jfk").map(_.cells)
    val file = Files.newOutputStream(folder.resolve("flights_JFK.csv.gz"))
    Using.resource(new GZIPOutputStream(file)) {
      _.write(lines.map(_.mkString(",")).mkString("\n").getBytes(UTF_8))
    }
    Files.copy(january.resolve("airlines.csv"), folder.resolve("airlines.csv"))
    folder
  }
}
