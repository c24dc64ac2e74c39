package io.sluice.benchmark

import java.io.File
import java.nio.file.{Files, Path}

import scala.jdk.CollectionConverters._

import io.sluice.it.Checkout

/** One SQL pipeline of 20 tables over the flights, each time as a new process with no tables. */
final class ColdPipeline(bench: Bench) {
  private val folder = Files.createDirectories(bench.scratch.resolve("cold"))
  private val spec = folder.resolve("spark-pipeline.yml")

  private val queries: Seq[(String, String)] = Seq(
    "raw" -> s"SELECT * FROM parquet.`${bench.path("flights")}`",
    "clean" -> "SELECT *, make_date(year, month, day) AS date FROM raw WHERE arr_delay IS NOT NULL") ++
    Seq("EWR", "JFK", "LGA").flatMap { origin =>
      val own = origin.toLowerCase(java.util.Locale.ROOT)
      Seq(
        own -> s"SELECT * FROM clean WHERE origin = '$origin'",
        s"${own}_days" -> s"SELECT origin, date, count(*) AS flights, sum(arr_delay) AS delay FROM $own GROUP BY ALL",
        s"${own}_carriers" -> s"SELECT carrier, count(*) AS flights, sum(distance) AS miles FROM $own GROUP BY ALL",
        s"${own}_late" -> s"SELECT date, carrier, flight, arr_delay FROM $own WHERE arr_delay > 60",
        s"${own}_late_share" ->
          s"SELECT carrier, count(*) / max(flights) AS share FROM ${own}_late JOIN ${own}_carriers USING (carrier) GROUP BY ALL")
    } ++ Seq(
      "days" -> "SELECT * FROM ewr_days UNION ALL SELECT * FROM jfk_days UNION ALL SELECT * FROM lga_days",
      "months" -> "SELECT origin, month(date) AS month, sum(flights) AS flights FROM days GROUP BY ALL",
      "worst_days" -> "SELECT *, rank() OVER (PARTITION BY origin ORDER BY delay DESC) AS place FROM days")

  def run(): String = sys.env("PATH").split(File.pathSeparator).map(Path.of(_, "spark-pipelines")).find(Files.isExecutable) match {
    case Some(program) =>
      define()
      Seq(withArchive(program), withoutArchive(program)).map(_.run()).mkString("\n")
    case None => "| 20-node SQL pipeline, whole process | not run: spark-pipelines is not on the PATH | | |"
  }

  private def define(): Unit = {
    require(!bench.flights.isEmpty)
    Files.writeString(Files.createDirectories(folder.resolve("sql")).resolve("flights.sql"),
      queries.map { case (name, query) => s"CREATE MATERIALIZED VIEW $name AS $query;\n" }.mkString)
    Files.writeString(spec, s"name: flights\nstorage: ${folder.toUri}storage\nlibraries:\n  - glob:\n      include: sql/**\n")
  }

  /** The warm-up round also waits for the launcher to archive its classes. */
  private def withArchive(program: Path): Contest = {
    val draft = Checkout.home.resolve("connector/target/class-archive/draft")
    def sluice(round: Int): Unit = {
      runSluice(s"archived-$round", Map.empty)
      while (round == 0 && Files.exists(draft)) Thread.sleep(500)
    }
    Contest(s"${queries.size}-node SQL pipeline, whole process", 1, 3, sluice,
      round => runSpark(program, s"spark-$round"), () => queries.map { case (name, _) => pair("archived-1", name) })
  }

  private def withoutArchive(program: Path): Contest =
    Contest("the same without the class archive", 0, 3, round => runSluice(s"plain-$round", Map("SLUICE_NO_ARCHIVE" -> "1")),
      round => runSpark(program, s"again-$round"), () => Seq(pair("plain-0", queries.last._1)))

  private def pair(root: String, name: String) =
    (bench.table(s"$root/tables/$name"), bench.spark.read.parquet(bench.path(s"spark-1/spark-warehouse/$name")))

  private def runSluice(name: String, environment: Map[String, String]): Unit =
    launch(name, Seq(Checkout.launcher, "run", spec, "--root", "."), environment + ("SLUICE_JAVA_OPTS" -> "-Xmx4g"))

  private def runSpark(program: Path, name: String): Unit = {
    val tuning = Seq("spark.driver.memory=4g", "spark.sql.shuffle.partitions=2", "spark.ui.enabled=false",
      "spark.driver.host=127.0.0.1", "spark.connect.grpc.binding.address=127.0.0.1").flatMap(Seq("--conf", _))
    launch(name, Seq(program, "run", "--spec", spec) ++ tuning, Map.empty)
  }

  private def launch(name: String, command: Seq[Any], environment: Map[String, String]): Unit = {
    val from = Files.createDirectories(bench.scratch.resolve(name))
    val output = from.resolve("output")
    val builder = new ProcessBuilder(command.map(_.toString).asJava)
      .directory(from.toFile).redirectErrorStream(true).redirectOutput(output.toFile)
    builder.environment().putAll((environment + ("SPARK_LOCAL_IP" -> "127.0.0.1")).asJava)
    require(builder.start().waitFor() == 0, Files.readString(output))
  }
}
