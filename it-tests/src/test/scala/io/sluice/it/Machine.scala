package io.sluice.it

import java.nio.file.{Files, Path}

/** What the launcher finds on a user's machine. */
object Machine {
  val java: Path = Path.of(sys.props("java.home"))

  /** A JAVA_HOME whose java is this shell script. */
  def javaThatRuns(script: String): Path = {
    val home = Checkout.newFolder()
    val command = Files.createDirectory(home.resolve("bin")).resolve("java")
    Files.writeString(command, "#!/bin/sh\n" + script).toFile.setExecutable(true)
    home
  }

  /** A PATH with what the script itself needs, and neither Java nor Maven. */
  def shellTools(): Path = {
    val folder = Checkout.newFolder()
    for (tool <- Seq("bash", "dirname", "find", "readlink")) {
      val found = sys.env("PATH").split(':').map(Path.of(_, tool)).find(Files.isExecutable)
      Files.createSymbolicLink(folder.resolve(tool), found.get)
    }
    folder
  }
}
