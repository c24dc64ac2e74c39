package io.sluice.it

import java.nio.file.{Files, Path}
import java.util.{Locale, ServiceLoader}

import scala.jdk.CollectionConverters._

import org.apache.spark.sql.sources.DataSourceRegister
import org.scalatest.funsuite.AnyFunSuite

/** What is in the connector's jar, and in those of its sources and its Javadoc. */
class JarsSuite extends AnyFunSuite {
  private lazy val own = Packaged.filesIn(Packaged.jar)
  private lazy val services = own.filter(_.startsWith("META-INF/services/"))

  test("no file of the jar is also in a jar of Spark or Delta, or outside Sluice's names") {
    val distribution = sys.env.get("SPARK_HOME").toSeq.flatMap(home => Checkout.tree(Path.of(home, "jars")))
    val theirs = (Packaged.sparkAndDelta ++ distribution).filter(_.toString.endsWith(".jar"))
    // Java reads these from every jar, so that none hides another.
    val perJar = services ++ Set("META-INF/MANIFEST.MF", "META-INF/NOTICE", "META-INF/LICENSE")

    val common = theirs.flatMap(Packaged.filesIn(_).filter(own)).toSet

    info(s"${own.size} files against ${theirs.size} jars")
    assert(common.contains("META-INF/MANIFEST.MF") && (common -- perJar).isEmpty)
    assert((own -- perJar).filterNot(_.matches("""(io/sluice|python/sluice_runtime|META-INF/maven/io\.sluice)/.*""")).isEmpty)
  }

  test("its service files offer Spark three classes of its own, and no other source is called pipeline") {
    val offered = services.map(file => file.stripPrefix("META-INF/services/") -> Packaged.text(Packaged.jar, file).trim)
    assert(offered == Set(
      "org.apache.spark.sql.SparkSessionExtensionsProvider" -> "io.sluice.SluiceExtensions",
      "org.apache.spark.sql.sources.DataSourceRegister" -> "io.sluice.PipelineSource\nio.sluice.ingest.read.CloudFilesSource"))

    val names = ServiceLoader.load(classOf[DataSourceRegister]).asScala.toSeq.map(_.shortName().toLowerCase(Locale.ROOT))
    assert(names.contains("delta") && names.count(_ == "pipeline") == 1)
  }

  test("it holds the sources of Python's runtime, and nothing else of Python") {
    val sources = Checkout.home.resolve("connector/python/src")
    val runtime = Checkout.tree(sources.resolve("sluice_runtime")).filter(_.toString.endsWith(".py"))

    assert(runtime.nonEmpty && own.filter(_.startsWith("python/")) == runtime.map(file => s"python/${sources.relativize(file)}").toSet)
  }

  test("its notice names every library that it holds") {
    val libraries = own.filter(_.startsWith("io/sluice/shaded/")).map(_.split('/')(3))
    val notice = Packaged.text(Packaged.jar, "META-INF/NOTICE").toLowerCase(Locale.ROOT)

    assert(libraries.contains("snakeyaml") && libraries.filterNot(notice.contains).isEmpty)
    assert(Packaged.text(Packaged.jar, "META-INF/LICENSE") == Files.readString(Checkout.home.resolve("LICENSE")))
  }

  test("the sources jar has the source of each of Sluice's classes") {
    val classes = own.filter(_.matches("""io/sluice/(?!shaded/)[^$]*\.class""")).map(_.replace(".class", ".java"))

    assert(classes.contains("io/sluice/Sluice.java") && (classes -- Packaged.filesIn(Packaged.attached("sources"))).isEmpty)
  }

  test("the Javadoc jar has the classes of docs/public-api.md and no others") {
    val listed = for {
      row <- Files.readAllLines(Checkout.home.resolve("docs/public-api.md")).asScala if row.startsWith("| `io.sluice")
      words = "`(.*?)`".r.findAllMatchIn(row).map(_.group(1)).toSeq
      name <- words.tail
    } yield s"${words.head.replace('.', '/')}/$name.html"

    val pages = Packaged.filesIn(Packaged.attached("javadoc")).filter(_.matches("""io/([a-z]+/)+[A-Z]\w*\.html"""))

    assert(listed.nonEmpty && pages == listed.toSet)
  }
}
