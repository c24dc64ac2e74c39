package io.sluice.format.delta.log;

import io.delta.kernel.data.ColumnVector;
import io.delta.kernel.data.ColumnarBatch;
import io.delta.kernel.data.FilteredColumnarBatch;
import io.delta.kernel.data.Row;
import io.delta.kernel.defaults.internal.data.DefaultRowBasedColumnarBatch;
import io.delta.kernel.engine.Engine;
import io.delta.kernel.internal.actions.AddFile;
import io.delta.kernel.internal.actions.DomainMetadata;
import io.delta.kernel.internal.actions.Metadata;
import io.delta.kernel.internal.actions.Protocol;
import io.delta.kernel.internal.actions.SetTransaction;
import io.delta.kernel.internal.data.GenericRow;
import io.delta.kernel.internal.replay.ActionWrapper;
import io.delta.kernel.internal.replay.ActionsIterator;
import io.delta.kernel.internal.replay.LogReplayUtils.UniqueFileActionTuple;
import io.delta.kernel.internal.snapshot.LogSegment;
import io.delta.kernel.types.StringType;
import io.delta.kernel.types.StructType;
import io.delta.kernel.utils.CloseableIterator;
import java.io.IOException;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * A table's state as the rows of a checkpoint. The log is read from its newest file back, so the
 * first action for a file, transaction id or domain is the one that counts. Tombstones come last.
 */
final class CheckpointRows implements CloseableIterator<FilteredColumnarBatch> {
  private static final String ADD = "add";
  private static final String REMOVE = "remove";
  private static final String TRANSACTION = "txn";
  private static final String DOMAIN = "domainMetadata";

  /** Kernel's add action lacks the mark of the files that OPTIMIZE has clustered. */
  private static final StructType SCHEMA =
      new StructType()
          .add(TRANSACTION, SetTransaction.FULL_SCHEMA)
          .add(ADD, AddFile.FULL_SCHEMA.add("clusteringProvider", StringType.STRING))
          .add(REMOVE, Tombstones.SCHEMA)
          .add("metaData", Metadata.FULL_SCHEMA)
          .add("protocol", Protocol.FULL_SCHEMA)
          .add(DOMAIN, DomainMetadata.FULL_SCHEMA);

  private final Engine engine;
  private final ActionsIterator newestFirst;
  private final Tombstones tombstones;
  private final Set<UniqueFileActionTuple> filesOfCommits = new HashSet<>();
  private final Set<List<String>> settled = new HashSet<>();
  private boolean isDone;
  private long count;

  CheckpointRows(Engine engine, LogSegment segment, Tombstones tombstones) {
    this.engine = engine;
    this.newestFirst =
        new ActionsIterator(engine, segment.allLogFilesReversed(), SCHEMA, Optional.empty());
    this.tombstones = tombstones;
  }

  /** Of the rows so far. */
  long count() {
    return count;
  }

  @Override
  public boolean hasNext() {
    return !isDone;
  }

  @Override
  public FilteredColumnarBatch next() {
    return newestFirst.hasNext() ? select(newestFirst.next()) : lastBatch();
  }

  @Override
  public void close() throws IOException {
    newestFirst.close();
  }

  private FilteredColumnarBatch select(ActionWrapper actions) {
    ColumnarBatch batch = actions.getColumnarBatch();
    boolean[] selected = new boolean[batch.getSize()];
    for (int column = 0; column < SCHEMA.length(); column++) {
      String kind = SCHEMA.at(column).getName();
      ColumnVector values = batch.getColumnVector(column);
      for (int row = 0; row < selected.length; row++) {
        if (!values.isNullAt(row) && keeps(kind, values, row, actions.isFromCheckpoint())) {
          selected[row] = true;
          count++;
        }
      }
    }
    return new FilteredColumnarBatch(
        batch,
        Optional.of(
            engine.getExpressionHandler().createSelectionVector(selected, 0, selected.length)));
  }

  private boolean keeps(String kind, ColumnVector values, int row, boolean isInCheckpoint) {
    return switch (kind) {
      case ADD -> isLive(Tombstones.keyOf(values, row), isInCheckpoint);
      case REMOVE -> {
        if (!isInCheckpoint) {
          noteRemoval(values, row);
        }
        yield false;
      }
      case TRANSACTION -> settled.add(List.of(kind, field(values, "appId").getString(row)));
      case DOMAIN ->
          settled.add(List.of(kind, field(values, "domain").getString(row)))
              && !field(values, "removed").getBoolean(row);
      default -> settled.add(List.of(kind));
    };
  }

  /** A checkpoint adds no file twice, so its files need not be remembered. */
  private boolean isLive(UniqueFileActionTuple file, boolean isInCheckpoint) {
    boolean isLive = isInCheckpoint ? !filesOfCommits.contains(file) : filesOfCommits.add(file);
    if (isLive) {
      tombstones.live(file, isInCheckpoint);
    }
    return isLive;
  }

  private void noteRemoval(ColumnVector removes, int row) {
    UniqueFileActionTuple file = Tombstones.keyOf(removes, row);
    if (filesOfCommits.add(file)) {
      tombstones.removed(file, removes, row);
    }
  }

  private FilteredColumnarBatch lastBatch() {
    isDone = true;
    List<Row> rows =
        tombstones.actions().stream()
            .<Row>map(action -> new GenericRow(SCHEMA, Map.of(SCHEMA.indexOf(REMOVE), action)))
            .toList();
    count += rows.size();
    return new FilteredColumnarBatch(
        new DefaultRowBasedColumnarBatch(SCHEMA, rows), Optional.empty());
  }

  private static ColumnVector field(ColumnVector structs, String name) {
    return structs.getChild(((StructType) structs.getDataType()).indexOf(name));
  }
}
