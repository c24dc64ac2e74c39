package io.sluice.it

import java.nio.file.{Files, Path}

import io.sluice.it.Distribution.{delta, deltaSettings, launch, linesOf, sluice}
import org.scalatest.Tag
import org.scalatest.funsuite.AnyFunSuite

/** The real spark-sql and spark-submit, with each step in a JVM of its own. */
class SparkSqlSuite extends AnyFunSuite {
  // Spark would take a space in the working folder as %20 for its default warehouse.
  private def newFolder() = Files.createTempDirectory(Checkout.newFolder().getParent, "spark")

  test("the example script needs only --jars, and its tables outlive the JVM and the metastore", Tag("slow")) {
    val folder = newFolder()
    val script = Checkout.home.resolve("examples/sql/flights.sql")
    val data = s"data=${Checkout.flights.resolve("data")}"

    val output = linesOf(launch("spark-sql", folder, sluice ++ delta, Nil, "-d", data, "-f", script))

    val (cancelled, departed) = FlightData.january.flights.partition(_("dep_time").isEmpty)
    val kept = departed.filterNot(flight => flight("origin") == "JFK" && flight("day") == "31")
    val warehouse = folder.resolve("spark-warehouse")
    def sorted(rows: Seq[Seq[String]]) = rows.map(_.mkString(" ")).sorted
    for ((table, flights) <- Seq("flights" -> kept, "flights_quarantine" -> cancelled)) {
      val stored = PlainDelta.rows(
        warehouse.resolve("nyc").resolve(table), "upper(_pipeline_writer)", "day(date)", "carrier", "flight")
      assert(sorted(stored) == sorted(flights.map(flight => Seq("origin", "day", "carrier", "flight").map(flight(_)))))
    }
    for ((origin, flights) <- kept.groupBy(_("origin"))) {
      assert(output.exists(_.startsWith(s"${origin.toLowerCase} ${flights.size} ")), output)
    }

    // Registration is off here, so the application names each part.
    val settings = Seq(
      "spark.pipeline.auto_register=false",
      "spark.sql.catalogImplementation=in-memory",
      "spark.sql.extensions=io.delta.sql.DeltaSparkSessionExtension,io.sluice.SluiceExtensions",
      deltaSettings.last,
      "spark.sql.catalog.lake=io.sluice.PipelineCatalog",
      s"spark.sql.catalog.lake.warehouse=$warehouse")
    val query = "SELECT sum(flights) FROM lake.nyc.daily; SET spark.sql.catalog.pipeline"
    assert(
      linesOf(launch("spark-sql", Checkout.newFolder(), sluice ++ delta, settings, "-e", query)) ==
        Seq(kept.size.toString, "spark.sql.catalog.pipeline <undefined>"))
  }

  test("a Hive metastore's table keeps its rules in another JVM, and plain Delta reads it by name", Tag("slow")) {
    val folder = newFolder()
    val create =
      """CREATE DATABASE shop;
        |CREATE TABLE shop.orders (id INT) USING pipeline
        |  TBLPROPERTIES ('shared' = 'true', 'expect_or_quarantine.pos' = 'id > 0');
        |INSERT INTO shop.orders WITH ('shared.writer_id' = 'east')
        |  SELECT * FROM VALUES (1), (-1) UNION ALL SELECT * FROM shop.orders;
        |CREATE TABLE shop.landing USING pipeline AS SELECT * FROM VALUES (6), (-6) AS t(id);
        |CREATE TABLE shop.text (id INT) STORED AS TEXTFILE;
        |INSERT INTO shop.text VALUES (-7);
        |OPTIMIZE shop.orders;
        |SELECT * FROM shop.orders WITH ('shared.writer_id' = 'east')""".stripMargin
    assert(linesOf(launch("spark-sql", folder, sluice ++ delta, Nil, "-e", create)).last == "1")

    val classes = Path.of(getClass.getProtectionDomain.getCodeSource.getLocation.toURI)
    val main = HiveApplication.getClass.getName.stripSuffix("$")
    linesOf(launch("spark-submit", folder, sluice ++ delta, deltaSettings, "--class", main, classes.toUri, "checkpoint"))

    val read =
      """SHOW TABLES IN shop;
        |SELECT * FROM shop.sold ORDER BY id;
        |SELECT array_sort(collect_list(id)) FROM shop.sold_quarantine;
        |SELECT * FROM shop.text""".stripMargin
    assert(
      linesOf(launch("spark-sql", folder, delta, deltaSettings, "-e", read)) ==
        Seq("sold", "sold_quarantine", "text", "east 1") ++ (2 to 6).map(id => s"west $id") ++
        Seq("[-6,-5,-4,-3,-2,-1]", "-7"))
    assert(!Files.exists(folder.resolve("spark-warehouse/shop.db/landing")))
  }

  test("the jar runs on Delta 4.2.0, and an older Delta gets one sentence", Tag("slow")) {
    def run(version: String) = {
      val fetched = Launch.of(Seq(s"io.delta:delta-spark_4.1_2.13:$version"), launcher = Checkout.home.resolve("bin/fetch-jars"), mayBuild = true)
      val jars = linesOf(fetched).head.split(':').toSeq.filter(_.contains("/io/delta/"))
      val script =
        """SELECT 1;
          |CREATE TABLE pipeline.shop.orders TBLPROPERTIES ('expect_or_drop.pos' = 'id > 0')
          |  AS SELECT /*+ COALESCE(1) */ * FROM VALUES (-1), (2), (3) AS t(id);
          |DELETE FROM pipeline.shop.orders WHERE id = 2;
          |SELECT * FROM pipeline.shop.orders""".stripMargin
      launch("spark-sql", newFolder(), sluice ++ jars, Seq("spark.sql.catalogImplementation=in-memory"), "-e", script)
    }

    assert(linesOf(run("4.2.0")) == Seq("1", "3"))
    val failed = run("4.1.0")
    assert(failed.exitCode != 0 && failed.out.trim == "1")
    assert(failed.err.contains("Sluice does not run on Delta 4.1.0: install a Delta from 4.2.0 to 4.4.x"))
  }

  test("without Delta, other statements run and Sluice's says what to add", Tag("slow")) {
    val settings = Seq("spark.sql.catalogImplementation=in-memory")
    val script = "SELECT 1; CREATE TABLE pipeline.shop.orders AS SELECT 1 AS id"

    val failed = launch("spark-sql", Checkout.newFolder(), sluice, settings, "-e", script)

    assert(failed.exitCode != 0 && failed.out.trim == "1")
    assert(failed.err.contains("not on the class path: add --packages io.delta:delta-spark_4."))
  }
}
