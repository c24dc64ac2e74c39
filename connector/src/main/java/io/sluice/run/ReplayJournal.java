package io.sluice.run;

import io.sluice.spec.Names;
import io.sluice.spec.NodeSink;
import io.sluice.spec.PipelineSpec;
import io.sluice.spec.SinkOptions;
import io.sluice.spec.TransactionId;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.apache.commons.io.FileUtils;
import org.apache.spark.sql.SparkSession;

/**
 * A replay that has judged its rows and not yet moved them all. Its folder holds the verdicts, and
 * once they are whole, a file that says where they go.
 */
record ReplayJournal(Path folder) {
  private static final int FORMAT = 1;

  /**
   * The file's content.
   *
   * @param quarantine as the pipeline shows it, which stays true after the project has moved
   * @param sinks the {@link #placeOf places} that have yet to get the rows that pass
   */
  record Entry(
      int format,
      String quarantine,
      TransactionId transaction,
      Verdicts.Tally tally,
      List<String> sinks) {
    Entry(String quarantine, TransactionId transaction, Verdicts.Tally tally, List<String> sinks) {
      this(FORMAT, quarantine, transaction, tally, sinks);
    }

    Entry without(String sink) {
      return new Entry(
          quarantine, transaction, tally, sinks.stream().filter(own -> !own.equals(sink)).toList());
    }
  }

  static ReplayJournal of(PipelineSpec pipeline, NodeSink sink) {
    return new ReplayJournal(
        RunState.fileOf(pipeline, ".replay").resolve(Names.folderFor(placeOf(sink))));
  }

  /** The same for all the flows into one table. */
  static String placeOf(NodeSink sink) {
    return sink.flowInto().orElse(sink.key());
  }

  boolean isOpen() {
    return Files.exists(file());
  }

  /** Stores the verdicts, so that every later step, and every retry, follows the same. */
  Verdicts stage(Verdicts verdicts) {
    discard();
    verdicts
        .rows()
        .write()
        .format("pipeline")
        .option(SinkOptions.FORMAT.key(), "parquet")
        .save(folder.resolve("rows").toString());
    return verdicts(verdicts.rows().sparkSession());
  }

  Verdicts verdicts(SparkSession session) {
    return new Verdicts(Pass.rowsIn(session, folder.resolve("rows").toString()));
  }

  Entry read() {
    return StateFiles.read(
        file(), FORMAT, Entry.class, "Restore it, or rebuild the node with --refresh full.");
  }

  void write(Entry entry) {
    StateFiles.write(file(), entry);
  }

  /** The file goes first: rows without it are never read. */
  void discard() {
    StateFiles.delete(file());
    FileUtils.deleteQuietly(folder.toFile());
  }

  private Path file() {
    return folder.resolve("replay.json");
  }
}
