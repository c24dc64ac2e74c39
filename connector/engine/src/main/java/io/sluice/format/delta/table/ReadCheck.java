package io.sluice.format.delta.table;

import static org.apache.spark.sql.functions.lit;
import static org.apache.spark.sql.functions.not;

import io.sluice.catalyst.Columns;
import io.sluice.error.ErrorCode;
import io.sluice.error.PipelineException;
import io.sluice.error.Refusals;
import io.sluice.format.delta.action.LiveFile;
import io.sluice.format.delta.history.DataChanges;
import io.sluice.format.delta.log.DeltaSnapshot;
import io.sluice.format.delta.log.TableFiles;
import io.sluice.format.delta.protocol.TableDefinition;
import io.sluice.format.delta.read.TableRead;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.types.StructField;
import org.jspecify.annotations.Nullable;

/**
 * Conflict detection for one scan of a write's own target. The write may commit if no later commit
 * has added or removed a row that passes the scan's filters. The log decides that where it can;
 * otherwise the changed files are read.
 */
public final class ReadCheck {
  private final DeltaTarget target;
  private final TableRead read;
  private long checkedVersion;

  /**
   * What the writer knows about other commits.
   *
   * @param ownRows the condition for the rows that it owns
   * @param isOtherWriters picks the commits that left those rows as they were
   * @param isOwn picks the commits that were made from the same input, and so are no rival's
   */
  public record Writer(
      Column ownRows, Predicate<DataChanges> isOtherWriters, Predicate<DataChanges> isOwn) {}

  public ReadCheck(DeltaTarget target, TableRead read) {
    this.target = target;
    this.read = read;
    this.checkedVersion = read.version();
  }

  /** The error of a write whose input is out of date. The change is a clause about the target. */
  public static PipelineException conflict(
      Refusals refusals, String change, @Nullable Throwable cause) {
    return refusals.of(
        ErrorCode.READ_CONFLICT,
        "the write's input reads it, and another writer %s before this write could commit"
            .formatted(change),
        "It is as the other writer left it. Repeat the write, or restart the stream, to read it"
            + " again. Writers do not conflict if each reads only its own rows or partitions.",
        cause);
  }

  /** Throws on a conflict. Each commit is judged once, so a further attempt costs little. */
  public void check(DeltaSnapshot latest, Writer writer) {
    if (!latest.tableId().equals(read.tableId()) || latest.version() < read.version()) {
      throw conflict(target.refusals(), "dropped it", null);
    }
    if (latest.version() <= checkedVersion) {
      return;
    }
    TableDefinition table = latest.definition().orElseThrow();
    checkColumns(table);
    List<LiveFile> ofOtherWriters = new ArrayList<>();
    List<LiveFile> ofAnyone = new ArrayList<>();
    List<Column> filters = read.filters(table.schema());
    for (long version = checkedVersion + 1; version <= latest.version(); version++) {
      DataChanges commit = changesOf(version);
      if (writer.isOwn().test(commit)) {
        continue;
      }
      if (!commit.isComplete() || (filters.isEmpty() && !commit.files().isEmpty())) {
        throw changedRows(null);
      }
      (writer.isOtherWriters().test(commit) ? ofOtherWriters : ofAnyone).addAll(commit.files());
    }
    checkNoRowPasses(ofAnyone, filters, table);
    if (!ofOtherWriters.isEmpty() && !read.hasFilter(writer.ownRows())) {
      // Another writer copies this one's rows when it deletes its own from a file that has both.
      List<Column> notOwn = new ArrayList<>(filters);
      notOwn.add(not(writer.ownRows().eqNullSafe(lit(true))));
      checkNoRowPasses(ofOtherWriters, notOwn, table);
    }
    checkedVersion = latest.version();
  }

  /** A new column is no conflict, so that writers of a shared table can each add theirs. */
  private void checkColumns(TableDefinition table) {
    TableDefinition before = read.definition();
    if (!before.layout().partitionBy().equals(table.layout().partitionBy())) {
      throw conflict(target.refusals(), "changed its partitioning", null);
    }
    for (StructField column : before.schema().fields()) {
      Optional<String> now = Columns.find(table.schema(), column.name()).map(table::physicalName);
      if (!now.equals(Optional.of(before.physicalName(column)))) {
        throw conflict(target.refusals(), "dropped or renamed its column " + column.name(), null);
      }
    }
  }

  private DataChanges changesOf(long version) {
    return target.place().get(() -> DataChanges.of(target.log(), version));
  }

  private void checkNoRowPasses(List<LiveFile> files, List<Column> filters, TableDefinition table) {
    if (files.isEmpty()) {
      return;
    }
    boolean passes;
    try {
      passes = anyRowPasses(files, filters, table);
    } catch (Exception unreadable) { // Such as a removed file that VACUUM has deleted already.
      throw changedRows(unreadable);
    }
    if (passes) {
      throw changedRows(null);
    }
  }

  private boolean anyRowPasses(List<LiveFile> files, List<Column> filters, TableDefinition table) {
    RowSet rows = RowSet.ALL;
    for (Column filter : filters) {
      rows = rows.and(RowSet.matching(target.session(), table, filter));
    }
    List<LiveFile> undecided = new ArrayList<>();
    for (LiveFile file : files) {
      RowSet.Coverage coverage = rows.coverage().apply(file);
      if (coverage == RowSet.Coverage.ALL) {
        return true;
      }
      if (coverage == RowSet.Coverage.UNKNOWN) {
        undecided.add(file);
      }
    }
    return !undecided.isEmpty()
        && !new TableFiles(target.log()).read(undecided).where(rows.condition().get()).isEmpty();
  }

  private PipelineException changedRows(@Nullable Throwable cause) {
    return conflict(
        target.refusals(), "changed what it read of version %d".formatted(read.version()), cause);
  }
}
