package io.sluice.benchmark

import java.nio.charset.StandardCharsets.UTF_8
import java.nio.file.{Files, Path}

import scala.jdk.CollectionConverters._
import scala.util.Using

import com.fasterxml.jackson.databind.ObjectMapper
import com.fasterxml.jackson.databind.node.ObjectNode
import org.apache.hadoop.fs.{LocalFileSystem, RawLocalFileSystem, Path => HadoopPath}
import org.apache.hadoop.fs.permission.FsPermission

/** Makes a shared table with a long history, which real writes would take too long for.
  *
  * The first four commits are real. The others repeat them, with hard links to their data files,
  * and have the same files in the log: the commit, its checksum, and Hadoop's checksums of both.
  */
final class LargeLog(bench: Bench, name: String) {
  private val Writers = 4
  private val Json = new ObjectMapper()
  private val root = Path.of(bench.path(name))
  // Hadoop would start a chmod process for each file.
  private val disk = new LocalFileSystem(new RawLocalFileSystem {
    override def setPermission(path: HadoopPath, permission: FsPermission): Unit = ()
  })

  def append(writer: String): Unit =
    bench.hundredRows.write.format("pipeline").mode("append").option("shared.writer_id", writer).save(root.toString)

  /** Ends with a real commit that writes a checkpoint. `commits` is a multiple of 100. */
  def fill(commits: Int, filesPerCommit: Int): Unit = {
    disk.initialize(root.toUri, bench.spark.sparkContext.hadoopConfiguration)
    (0 until Writers).foreach(writer => append(s"feed$writer"))
    val adds = (0 until Writers).map(version => read(version, "json").find(_.has("add")).get)
    val checksum = read(Writers - 1, "crc").head
    checksum.remove(Seq("fileSizeHistogram", "histogramOpt").asJava)
    for (version <- Writers until commits) {
      val files = (0 until filesPerCommit).map { index =>
        val action = adds(version % Writers).deepCopy()
        val add = action.withObjectProperty("add")
        val original = add.get("path").asText
        add.put("path", s"$version-$index-$original")
        Files.createLink(root.resolve(add.get("path").asText), root.resolve(original))
        checksum.put("numFiles", checksum.get("numFiles").asLong + 1)
          .put("tableSizeBytes", checksum.get("tableSizeBytes").asLong + add.get("size").asLong)
        action
      }
      write(version, "json", files)
      write(version, "crc", Seq(checksum))
    }
    append("feed0")
    require(Files.exists(file(commits, "checkpoint.parquet")), s"$name has no checkpoint")
  }

  private def file(version: Int, extension: String) = root.resolve(f"_delta_log/$version%020d.$extension")

  private def read(version: Int, extension: String) =
    Files.readAllLines(file(version, extension)).asScala.map(Json.readTree(_).asInstanceOf[ObjectNode])

  private def write(version: Int, extension: String, lines: Seq[ObjectNode]): Unit =
    Using.resource(disk.create(new HadoopPath(file(version, extension).toUri))) {
      _.write(lines.mkString("", "\n", "\n").getBytes(UTF_8))
    }
}
