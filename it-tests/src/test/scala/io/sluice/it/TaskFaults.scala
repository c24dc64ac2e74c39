package io.sluice.it

import java.io.File
import java.nio.file.{Files, Path}
import java.util.concurrent.locks.LockSupport

import org.apache.spark.TaskContext

/** Faults that a query causes in its executor when it reaches a row. Their conditions are always TRUE. */
object TaskFaults {

  /** Kills the executor of the first task to get there. */
  def kill(row: String, marker: Path): String = at(row, "killOnce", marker)

  /** Holds a task's first attempt until the commit's file exists, which takes a speculative one. */
  def stall(row: String, table: Path, version: Int): String =
    at(row, "stallUntil", table.resolve(f"_delta_log/$version%020d.json"))

  private def at(row: String, fault: String, file: Path) =
    s"CASE WHEN $row THEN reflect('io.sluice.it.TaskFaults', '$fault', '$file') = 'true' ELSE true END"

  def killOnce(marker: String): Boolean =
    !new File(marker).createNewFile() ||
      new ProcessBuilder("sh", "-c", s"kill -9 ${ProcessHandle.current.pid}").start().waitFor() == 0

  /** Deaf to Spark's interrupt, so the attempt goes on as a zombie after the commit. */
  def stallUntil(commit: String): Boolean = {
    while (TaskContext.get().attemptNumber() == 0 && !Files.exists(Path.of(commit))) {
      Thread.interrupted()
      LockSupport.parkNanos(20000000)
    }
    true
  }
}
