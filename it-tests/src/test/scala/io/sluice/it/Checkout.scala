package io.sluice.it

import java.nio.file.{Files, Path, Paths}

import scala.jdk.CollectionConverters._
import scala.util.Using

/** The repository under test, and scratch folders inside its build output. */
object Checkout {
  val home: Path = Paths.get(sys.props("sluice.checkout"))
  val launcher: Path = home.resolve("bin/sluice")
  val flights: Path = home.resolve("examples/flights")

  private lazy val scratch: Path = {
    val folder = home.resolve("it-tests/target/scratch")
    if (Files.exists(folder)) tree(folder).reverse.foreach(Files.delete)
    Files.createDirectories(folder)
  }

  /** Its name has a space, so every test also covers paths with one. */
  def newFolder(): Path = Files.createTempDirectory(scratch, "with space ")

  def jarIn(checkout: Path): Path =
    tree(checkout.resolve("connector/target"), depth = 1)
      .find(_.getFileName.toString.matches("""sluice_2\.13-.*\.jar"""))
      .get

  /** What the launcher needs of a fresh clone, with nothing built. */
  def freshCopy(): Path = {
    val copy = newFolder()
    val poms = tree(home, depth = 3).filter(_.endsWith("pom.xml"))
    val sources = tree(home.resolve("connector"), depth = 3).filter(_.endsWith("src/main"))
    val folders = Seq(".mvn", "bin", "config", "connector/python/src").map(home.resolve) ++ sources
    for (file <- poms ++ folders.flatMap(tree(_)) if Files.isRegularFile(file)) {
      val target = copy.resolve(home.relativize(file))
      Files.createDirectories(target.getParent)
      Files.copy(file, target)
    }
    copy
  }

  def tree(folder: Path, depth: Int = Int.MaxValue): List[Path] =
    Using.resource(Files.walk(folder, depth))(_.iterator.asScala.toList)
}
