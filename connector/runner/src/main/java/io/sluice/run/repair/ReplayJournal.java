package io.sluice.run.repair;

import io.sluice.error.Refusals;
import io.sluice.name.Names;
import io.sluice.pipeline.PipelineSpec;
import io.sluice.run.state.StoredRows;
import io.sluice.spec.SinkOptions;
import io.sluice.spec.TransactionId;
import io.sluice.storage.StateFile;
import io.sluice.stored.StoredFormat;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;
import org.apache.commons.io.FileUtils;
import org.apache.spark.sql.SparkSession;

/**
 * A replay that has judged its rows and not yet moved them all. Its folder holds the judged rows,
 * and once they are whole, a file that says where they go.
 */
public record ReplayJournal(Path folder) {
  private static final String FILE = "replay.json";

  /**
   * The file's content.
   *
   * @param sinks those that are to get the rows that pass, or none once all have them
   */
  record Entry(TransactionId transaction, JudgedRejects.Tally tally, List<String> sinks) {}

  /** By the quarantine and its writer, so that no renaming of a node or pipeline loses it. */
  public static ReplayJournal of(PipelineSpec pipeline, NodeRejects rejects) {
    return of(pipeline, rejects.identity());
  }

  /** For the rejects with this {@link NodeRejects#identity}. */
  public static ReplayJournal of(PipelineSpec pipeline, String place) {
    String root = pipeline.root().folder() + "/";
    return new ReplayJournal(
        folderOf(pipeline)
            .resolve(
                Names.folderFor(place.startsWith(root) ? place.substring(root.length()) : place)));
  }

  /** Spares a run the reading of its quarantines' logs. */
  static boolean mayBeAnyIn(PipelineSpec pipeline) {
    return !filesIn(pipeline).isEmpty();
  }

  /** Of all the pipelines in the root. One that is still judging its rows has not made its file. */
  public static List<Path> filesIn(PipelineSpec pipeline) {
    Path all = folderOf(pipeline);
    return Stream.ofNullable(all.toFile().list())
        .flatMap(Arrays::stream)
        .map(name -> all.resolve(name).resolve(FILE))
        .toList();
  }

  private static Path folderOf(PipelineSpec pipeline) {
    return pipeline.root().system().resolve("replays");
  }

  public boolean isOpen() {
    return Files.exists(file());
  }

  /** Stores the judged rows, so that every later step, and every retry, follows the same. */
  JudgedRejects stage(JudgedRejects judged) {
    discard();
    judged
        .rows()
        .write()
        .format("pipeline")
        .option(SinkOptions.FORMAT.key(), "parquet")
        .save(folder.resolve("rows").toString());
    return staged(judged.rows().sparkSession());
  }

  JudgedRejects staged(SparkSession session) {
    return new JudgedRejects(StoredRows.rowsIn(session, folder.resolve("rows").toString()));
  }

  Entry read() {
    return state().read().orElseThrow();
  }

  void write(Entry entry) {
    state().write(entry);
  }

  /** The file goes first: rows without it are never read. */
  void discard() {
    try {
      Files.deleteIfExists(file());
    } catch (IOException refused) {
      throw new Refusals("delete", file().toString()).ofStorage(refused);
    }
    FileUtils.deleteQuietly(folder.toFile());
  }

  private StateFile<Entry> state() {
    return new StateFile<>(
        file(),
        StoredFormat.REPLAY,
        Entry.class,
        "Restore it, or rebuild the node with --refresh full.");
  }

  private Path file() {
    return folder.resolve(FILE);
  }
}
