package io.sluice.benchmark

import java.nio.file.Files
import java.util.Optional

import io.sluice.definition.{Extensions, LoadRequest}
import io.sluice.frontend.PipelineLoader
import io.sluice.run.exec.PipelineQuery
import org.apache.spark.sql.DataFrame

/** Reads every value of one clean file, as a pipeline's source and with Spark's own reader. */
final class CleanFiles(bench: Bench) {
  import bench._

  private lazy val csvFolder = saved(500000, "csv", files = 1)

  def csv: Contest =
    contest("CSV with a schema", s"path: '$csvFolder', format: csv, schema: '${flights.schema.toDDL}'",
      () => spark.read.option("header", true).schema(flights.schema).csv(csvFolder))

  def inferredCsv: Contest =
    contest("CSV with inferred types", s"path: '$csvFolder', format: csv, infer_schema: true",
      () => spark.read.option("header", true).option("inferSchema", true).csv(csvFolder))

  def jsonLines: Contest = {
    val folder = saved(500000, "json", files = 1)
    contest("JSON lines with inferred types", s"path: '$folder', format: jsonl", () => spark.read.json(folder))
  }

  private def contest(name: String, source: String, plain: () => DataFrame): Contest = {
    val file = Files.writeString(scratch.resolve("files.yaml"), s"{name: files, nodes: [{name: clean, source: {$source}}]}")
    val none = java.util.Map.of[String, String]()
    val request = new LoadRequest(
      file, Optional.empty(), none, none, scratch, LoadRequest.Selection.NONE, LoadRequest.SecretSources.NONE, Extensions.onClassPath())
    val pipeline = PipelineLoader.load(request, none)
    val query = new PipelineQuery(spark, pipeline)
    def ours(): DataFrame = query.sql("SELECT * FROM clean")
    Contest(s"500,000 rows of $name", 2, 5, _ => drain(ours()), _ => drain(plain()), () => Seq((ours(), plain())))
  }
}
