package io.sluice.benchmark

import java.nio.file.{Files, Path}
import java.util.Optional

import io.sluice.load.{LoadRequest, PipelineLoader}
import io.sluice.run.PipelineQuery
import org.apache.spark.sql.{DataFrame, SparkSession}

/** Reads every value of one clean file, as a pipeline's source and with Spark's own reader. */
final class CleanFiles(spark: SparkSession, flightsFolder: String, scratch: Path) {
  private val Rows = 500000

  private lazy val flights =
    spark.read.option("header", true).option("inferSchema", true).csv(s"$flightsFolder/flights_*.csv.gz")
  private lazy val csvFolder = saved("csv")

  def csv: Contest =
    contest("CSV with a schema", s"path: '$csvFolder', format: csv, schema: '${flights.schema.toDDL}'",
      () => spark.read.option("header", true).schema(flights.schema).csv(csvFolder))

  def inferredCsv: Contest =
    contest("CSV with inferred types", s"path: '$csvFolder', format: csv, infer_schema: true",
      () => spark.read.option("header", true).option("inferSchema", true).csv(csvFolder))

  def jsonLines: Contest = {
    val folder = saved("json")
    contest("JSON lines with inferred types", s"path: '$folder', format: jsonl", () => spark.read.json(folder))
  }

  private def contest(name: String, source: String, plain: () => DataFrame): Contest = {
    val file = Files.writeString(scratch.resolve("files.yaml"), s"{name: files, nodes: [{name: clean, source: {$source}}]}")
    val pipeline = PipelineLoader.load(new LoadRequest(file, Optional.empty(), java.util.Map.of(), java.util.Map.of(), scratch))
    val query = new PipelineQuery(spark, pipeline)
    def ours(): DataFrame = query.sql("SELECT * FROM clean")
    def drain(rows: DataFrame): Unit = rows.write.format("noop").mode("append").save()
    Contest(s"500,000 rows of $name", 2, 5, _ => drain(ours()), _ => drain(plain()), () => Seq((ours(), plain())))
  }

  private def saved(format: String): String = {
    val folder = s"$scratch/clean-$format"
    Seq.fill((Rows / flights.count() + 1).toInt)(flights).reduce(_ union _).coalesce(1).limit(Rows)
      .write.format(format).option("header", true).save(folder)
    folder
  }
}
