package io.sluice.format.delta.log;

import io.delta.kernel.Operation;
import io.delta.kernel.TableManager;
import io.delta.kernel.Transaction;
import io.delta.kernel.TransactionCommitResult;
import io.delta.kernel.data.Row;
import io.delta.kernel.exceptions.KernelException;
import io.delta.kernel.expressions.Column;
import io.delta.kernel.hook.PostCommitHook;
import io.delta.kernel.internal.SnapshotImpl;
import io.delta.kernel.internal.actions.AddFile;
import io.delta.kernel.internal.actions.SetTransaction;
import io.delta.kernel.internal.actions.SingleAction;
import io.delta.kernel.internal.data.GenericRow;
import io.delta.kernel.internal.types.DataTypeJsonSerDe;
import io.delta.kernel.internal.util.Utils;
import io.delta.kernel.internal.util.VectorUtils;
import io.delta.kernel.transaction.CreateTableTransactionBuilder;
import io.delta.kernel.transaction.DataLayoutSpec;
import io.delta.kernel.transaction.UpdateTableTransactionBuilder;
import io.delta.kernel.utils.CloseableIterable;
import io.sluice.catalyst.Expressions;
import io.sluice.datafile.NewFile;
import io.sluice.error.Refusals;
import io.sluice.format.delta.action.Commit;
import io.sluice.format.delta.action.KernelHistory;
import io.sluice.format.delta.action.LiveFile;
import io.sluice.format.delta.protocol.TableDefinition;
import io.sluice.spec.Layout;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.UnaryOperator;
import org.apache.hadoop.fs.FSError;
import org.apache.spark.sql.types.DataType;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One commit through Delta Kernel. It can create a table and set properties, but not change a
 * schema, layout or comment.
 */
public record KernelTransaction(TableLog log, Transaction transaction) {
  private static final Logger LOG = LoggerFactory.getLogger(KernelTransaction.class);
  private static final String ENGINE = "Sluice";

  static Optional<KernelTransaction> begin(
      TableLog log, Optional<SnapshotImpl> snapshot, TableDefinition after) {
    try {
      Transaction transaction =
          snapshot.isPresent() ? update(log, snapshot.get(), after) : create(log, after);
      return Optional.of(new KernelTransaction(log, transaction));
    } catch (KernelException | IllegalArgumentException | UnsupportedOperationException refused) {
      LOG.info("Kernel cannot make this commit: {}", Refusals.reason(refused));
      return Optional.empty();
    }
  }

  /** Returns false if a rival committed first. */
  public boolean commit(Commit commit) {
    List<Row> actions = actions(commit);
    long readVersion = transaction.getReadTableVersion();
    AtomicReference<TransactionCommitResult> result = new AtomicReference<>();
    boolean committed =
        log.publish(
            commit,
            readVersion,
            () ->
                result.set(
                    transaction.commit(
                        log.engine(new KernelHistory(commit, readVersion)),
                        CloseableIterable.inMemoryIterable(
                            Utils.toCloseableIterator(actions.iterator())))));
    Optional.ofNullable(result.get())
        .ifPresent(done -> done.getPostCommitHooks().forEach(this::run));
    return committed;
  }

  // No retries: after a lost race the files to remove and the markers must be worked out again.
  private static Transaction update(TableLog log, SnapshotImpl snapshot, TableDefinition after) {
    UpdateTableTransactionBuilder builder =
        snapshot.buildUpdateTableTransaction(ENGINE, Operation.WRITE).withMaxRetries(0);
    Map<String, String> changed =
        snapshot.getMetadata().filterOutUnchangedProperties(after.properties());
    return (changed.isEmpty() ? builder : builder.withTablePropertiesAdded(changed))
        .build(log.engine());
  }

  private static Transaction create(TableLog log, TableDefinition table) {
    io.delta.kernel.types.StructType schema =
        DataTypeJsonSerDe.deserializeStructType(table.schema().json());
    if (!DataType.fromJson(schema.toJson()).equals(table.schema())) {
      throw new UnsupportedOperationException("it would store another schema");
    }
    CreateTableTransactionBuilder builder =
        TableManager.buildCreateTableTransaction(log.root().toString(), schema, ENGINE)
            .withTableProperties(table.properties())
            .withMaxRetries(0);
    Layout layout = table.layout();
    if (!layout.partitionBy().isEmpty()) {
      List<Column> columns = layout.partitionBy().stream().map(Column::new).toList();
      builder = builder.withDataLayoutSpec(DataLayoutSpec.partitioned(columns));
    } else if (!layout.clusterBy().isEmpty()) {
      List<Column> columns =
          layout.clusterBy().stream()
              .map(name -> new Column(Expressions.nameParts(name).toArray(String[]::new)))
              .toList();
      builder = builder.withDataLayoutSpec(DataLayoutSpec.clustered(columns));
    }
    return builder.build(log.engine());
  }

  private List<Row> actions(Commit commit) {
    Optional<Long> now = Optional.of(System.currentTimeMillis());
    List<Row> actions = new ArrayList<>();
    for (Map.Entry<String, Long> marker : commit.markers().entrySet()) {
      Optional<Long> time = Optional.of(Commit.lastUpdated(marker.getKey()));
      SetTransaction action = new SetTransaction(marker.getKey(), marker.getValue(), time);
      actions.add(SingleAction.createTxnSingleAction(action.toRow()));
    }
    for (LiveFile file : commit.removed()) {
      actions.add(
          SingleAction.createRemoveFileSingleAction(
              ((KernelSnapshot.Entry) file).action().toRemoveFileRow(true, now)));
    }
    UnaryOperator<String> filter = log.fileOptions().statisticsFilter(log.configuration());
    for (NewFile file : commit.added()) {
      actions.add(
          SingleAction.createAddFileSingleAction(
              addAction(file, filter.apply(file.statistics()), commit.fileTags())));
    }
    return actions;
  }

  private static Row addAction(NewFile file, String statistics, Map<String, String> tags) {
    Map<String, Object> fields =
        new HashMap<>(
            Map.of(
                "path", file.path(),
                "partitionValues", VectorUtils.stringStringMapValue(file.partitionValues()),
                "size", file.bytes(),
                "modificationTime", file.modified(),
                "dataChange", true,
                "stats", statistics));
    if (!tags.isEmpty()) {
      fields.put("tags", VectorUtils.stringStringMapValue(tags));
    }
    Map<Integer, Object> byOrdinal = new HashMap<>();
    fields.forEach((name, value) -> byOrdinal.put(AddFile.FULL_SCHEMA.indexOf(name), value));
    return new GenericRow(AddFile.FULL_SCHEMA, byOrdinal);
  }

  /** Checkpoints and checksums only speed readers up, so their failure does not fail the write. */
  private void run(PostCommitHook hook) {
    try {
      if (hook.getType() != PostCommitHook.PostCommitHookType.CHECKPOINT) {
        hook.threadSafeInvoke(log.engine());
      } else {
        LogCheckpoints.write(log);
      }
    } catch (Exception | FSError failure) {
      LOG.warn("The commit is done, but its {} step failed", hook.getType(), failure);
    }
  }
}
