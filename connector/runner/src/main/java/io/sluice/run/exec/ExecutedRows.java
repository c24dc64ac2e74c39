package io.sluice.run.exec;

import io.sluice.error.Refusals;
import io.sluice.name.Names;
import io.sluice.pipeline.PipelineSpec;
import io.sluice.run.update.Update;
import java.io.File;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.apache.commons.io.FileUtils;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;

/** What a node that was executed alone has handed over, for those that are executed after it. */
public final class ExecutedRows {
  private ExecutedRows() {}

  /** A copy, since the node's own stay unfinished work until its execution has ended. */
  public static void keep(Update update, String node) {
    File folder = folderOf(update.pipeline(), node);
    try {
      FileUtils.deleteDirectory(folder);
      for (Path rows : update.unfinished().unsharedRowsOf(node)) {
        FileUtils.copyDirectory(rows.toFile(), new File(folder, "executed-" + rows.getFileName()));
      }
    } catch (IOException failure) {
      throw new Refusals("write", folder.toString()).ofStorage(failure);
    }
  }

  /** Empty if it has left none here, as when it completed an unfinished run. */
  public static Optional<Supplier<Dataset<Row>>> of(
      SparkSession session, PipelineSpec pipeline, String node) {
    File[] folders = folderOf(pipeline, node).listFiles();
    if (folders == null) {
      return Optional.empty();
    }
    List<Path> paths = Stream.of(folders).map(File::toPath).sorted().toList();
    return Optional.of(() -> Intake.rowsIn(session, paths));
  }

  private static File folderOf(PipelineSpec pipeline, String node) {
    return Update.executedRowsOf(pipeline).resolve(Names.folderFor(node)).toFile();
  }
}
