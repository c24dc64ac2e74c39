package io.sluice.format.delta.log;

import io.sluice.format.delta.action.LiveFile;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.delta.actions.Action;
import org.apache.spark.sql.delta.actions.AddFile;
import org.apache.spark.sql.delta.actions.FileAction;
import org.apache.spark.sql.delta.actions.Metadata;

/**
 * A commit's updates and deletes: delta-spark writes the files that hold them anew. What it wrote
 * is kept after a lost race, so that a busy neighbour cannot starve a long merge.
 */
public final class FileEdits {
  private final List<Part> parts;
  private final Map<String, String> options;
  private final List<Runnable> deletions = new ArrayList<>();
  private final List<Action> actions = new ArrayList<>();
  private Optional<Metadata> writtenFor = Optional.empty();

  /**
   * Files and the rows that replace them.
   *
   * @param isOwned whether all of the rows are the committing writer's
   * @param changes the rows for the change feed, if the table has one
   */
  public record Part(
      List<LiveFile> files, boolean isOwned, Dataset<Row> rows, Optional<Dataset<Row>> changes) {}

  public FileEdits(List<Part> parts, Map<String, String> options) {
    this.parts = parts;
    this.options = options;
  }

  /** Deletes what was written. No commit may name it. */
  public void discard() {
    deletions.forEach(Runnable::run);
    deletions.clear();
    actions.clear();
    writtenFor = Optional.empty();
  }

  List<Action> actions(
      TableLog log, TraceableTransaction transaction, Map<String, String> ownersTags) {
    if (!writtenFor.equals(Optional.of(transaction.metadata()))) {
      discard();
      deletions.add(
          transaction.writeApart(
              () -> parts.forEach(part -> write(log, transaction, part, ownersTags))));
      writtenFor = Optional.of(transaction.metadata());
    }
    return actions;
  }

  private void write(
      TableLog log, TraceableTransaction transaction, Part part, Map<String, String> ownersTags) {
    log.checkCopyStaysEncrypted(part.files(), log.fileOptions());
    part.files().forEach(file -> actions.add(TableFiles.actionOf(file).remove()));
    for (FileAction file : transaction.write(log.session(), part.rows(), options)) {
      actions.add(part.isOwned() ? SparkTransaction.tagged((AddFile) file, ownersTags) : file);
    }
    part.changes()
        .ifPresent(changes -> actions.addAll(transaction.write(log.session(), changes, options)));
  }
}
