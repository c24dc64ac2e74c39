package io.sluice.it

import java.io.File
import java.nio.charset.StandardCharsets.UTF_8
import java.nio.file.{Files, Path}
import java.util.zip.ZipFile

import scala.jdk.CollectionConverters._
import scala.util.Using

/** What `mvn package` made of the connector. */
object Packaged {
  val jar: Path = Checkout.jarIn(Checkout.home)
  val version: String = jar.getFileName.toString.stripPrefix("sluice_2.13-").stripSuffix(".jar")

  val sparkAndDelta: Seq[Path] =
    Files.readString(jar.resolveSibling("spark.classpath")).trim.split(File.pathSeparator).toSeq.map(Path.of(_))

  def attached(classifier: String): Path = jar.resolveSibling(s"attached/sluice_2.13-$version-$classifier.jar")

  def filesIn(jar: Path): Set[String] =
    Using.resource(new ZipFile(jar.toFile))(_.entries.asScala.filterNot(_.isDirectory).map(_.getName).toSet)

  def text(jar: Path, file: String): String =
    Using.resource(new ZipFile(jar.toFile))(zip => new String(zip.getInputStream(zip.getEntry(file)).readAllBytes, UTF_8))
}
