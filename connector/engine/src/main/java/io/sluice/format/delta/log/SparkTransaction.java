package io.sluice.format.delta.log;

import io.sluice.catalyst.Columns;
import io.sluice.catalyst.Expressions;
import io.sluice.catalyst.Plans;
import io.sluice.catalyst.Sessions;
import io.sluice.error.ErrorCode;
import io.sluice.error.PipelineException;
import io.sluice.format.delta.action.Commit;
import io.sluice.format.delta.action.LiveFile;
import io.sluice.format.delta.action.MergeOperation;
import io.sluice.format.delta.protocol.DeltaRules;
import io.sluice.format.delta.protocol.TableDefinition;
import io.sluice.format.delta.shim.DeltaActions;
import io.sluice.interop.Scala;
import io.sluice.spec.Layout;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import org.apache.hadoop.fs.FSError;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.plans.logical.DeleteFromTable;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.delta.DeltaLog;
import org.apache.spark.sql.delta.DeltaOperations;
import org.apache.spark.sql.delta.DummySnapshot;
import org.apache.spark.sql.delta.OptimisticTransaction;
import org.apache.spark.sql.delta.actions.Action;
import org.apache.spark.sql.delta.actions.AddCDCFile;
import org.apache.spark.sql.delta.actions.AddFile;
import org.apache.spark.sql.delta.actions.Metadata;
import org.apache.spark.sql.delta.actions.SetTransaction;
import org.apache.spark.sql.delta.commands.DeleteCommand;
import org.apache.spark.sql.delta.skipping.clustering.ClusteredTableUtils;
import org.apache.spark.sql.delta.skipping.clustering.temp.ClusterBySpec;
import org.apache.spark.sql.functions;
import org.apache.spark.sql.sources.BaseRelation;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.TimestampNTZType;

/** One commit through delta-spark's {@link OptimisticTransaction}. */
public final class SparkTransaction {

  private final TableLog log;
  private final org.apache.spark.sql.classic.SparkSession session;
  private final Optional<TableDefinition> before;
  private final TraceableTransaction transaction;
  private final DeltaLog sparkLog;
  private final List<Action> actions = new ArrayList<>();

  /** Rows that delta-spark writes into files of its own, in place of the commit's. */
  public record Rewrite(Dataset<Row> rows, Map<String, String> options) {}

  /** Files that may hold both rows to remove and rows to keep, and the condition that tells. */
  public record MixedFiles(List<LiveFile> files, Column condition) {}

  SparkTransaction(
      TableLog log, Optional<TableDefinition> before, TraceableTransaction transaction) {
    this.log = log;
    this.session = Sessions.classic(log.session());
    this.before = before;
    this.transaction = transaction;
    this.sparkLog = transaction.deltaLog();
  }

  /** Returns false if a rival's commit conflicts with this one. */
  public boolean commit(
      Commit commit,
      Optional<Rewrite> rewrite,
      Optional<MixedFiles> mixed,
      Optional<FileEdits> edits) {
    try {
      prepare(commit, rewrite, mixed, edits);
    } catch (Exception | FSError failure) {
      transaction.deleteWrittenFiles();
      throw failure;
    }
    DeltaOperations.Operation operation =
        commit.history().merge().isPresent()
            ? new MergeOperation(commit)
            : DeltaActions.write(commit, changesLayout(commit.definition()));
    try {
      boolean committed =
          log.publish(
              commit,
              transaction.readVersion(),
              () -> transaction.commit(commit, actions, operation, tags(commit)));
      if (!committed) {
        transaction.deleteWrittenFiles();
      }
      return committed;
    } catch (PipelineException failure) {
      if (failure.code() != ErrorCode.COMMIT_OUTCOME_UNKNOWN) {
        transaction.deleteWrittenFiles();
      }
      throw failure;
    }
  }

  private void prepare(
      Commit commit,
      Optional<Rewrite> rewrite,
      Optional<MixedFiles> mixed,
      Optional<FileEdits> edits) {
    boolean redefines = !before.equals(Optional.of(commit.definition()));
    if (redefines) {
      redefine(commit);
    }
    if (redefines || commit.history().dependsOnRows()) {
      // Delta must not slip this commit in after a rival's rows that it has not accounted for.
      transaction.readWholeTable();
    }
    for (Map.Entry<String, Long> marker : commit.markers().entrySet()) {
      String id = marker.getKey();
      transaction.txnVersion(id); // Reading a marker makes a rival's write of it a conflict.
      actions.add(
          new SetTransaction(id, marker.getValue(), scala.Option.apply(Commit.lastUpdated(id))));
    }
    edits.ifPresent(own -> actions.addAll(own.actions(log, transaction, commit.fileTags())));
    UnaryOperator<String> filter = log.fileOptions().statisticsFilter(log.configuration());
    List<AddFile> added =
        rewrite.isPresent()
            ? write(rewrite.get())
            : commit.added().stream().map(file -> DeltaActions.add(file, filter)).toList();
    added.forEach(file -> actions.add(tagged(file, commit.fileTags())));
    Optional<DeleteCommand> delete = mixed.flatMap(this::deleteIfNeeded);
    if (delete.isPresent()) {
      log.checkCopyStaysEncrypted(mixed.orElseThrow().files(), log.fileOptions());
      deleteRows(delete.get());
    } else {
      commit.removed().forEach(file -> actions.add(((SparkSnapshot.Entry) file).action().remove()));
    }
    feedInserts(added);
    if (rewrite.isEmpty() || commit.history().merge().isPresent()) {
      transaction.registerMetrics(commit.metrics());
    }
  }

  private Map<String, String> tags(Commit commit) {
    return commit.history().merge().isEmpty()
        ? commit.tags()
        : transaction.tagsKeepingRowIds(commit);
  }

  private void redefine(Commit commit) {
    TableDefinition after = commit.definition();
    Map<String, String> properties = new HashMap<>(after.properties());
    List<String> clusterBy = after.layout().clusterBy();
    boolean clusters = changesLayout(after) && !clusterBy.isEmpty();
    if (clusters) {
      properties.putAll(
          Scala.javaMap(ClusteredTableUtils.getTableFeatureProperties(Scala.map(Map.of()))));
    }
    Metadata old = transaction.metadata();
    if (before.isPresent()
        && after.isEnabled("delta.enableTypeWidening")
        && after.schema().existsRecursively(TimestampNTZType.class::isInstance)) {
      // A date was widened. Delta adds this feature by itself only to a new table.
      properties.put("delta.feature.timestampNtz", "supported");
    }
    Metadata metadata =
        new Metadata(
            old.id(),
            old.name(),
            after.comment().orElse(null),
            old.format(),
            after.schema().json(),
            Scala.seq(after.layout().partitionBy()),
            Scala.map(properties),
            before.isPresent()
                ? old.createdTime()
                : scala.Option.apply(System.currentTimeMillis()));
    if (commit.history().overwrite() && before.isPresent()) {
      transaction.updateMetadataForTableOverwrite(metadata);
    } else {
      transaction.updateMetadata(metadata, false);
    }
    if (changesLayout(after)) {
      scala.Option<ClusterBySpec> spec =
          clusters ? scala.Option.apply(DeltaRules.clusterSpec(clusterBy)) : Scala.none();
      actions.addAll(
          Scala.list(ClusteredTableUtils.getDomainMetadataFromTransaction(spec, transaction)));
    }
  }

  private boolean changesLayout(TableDefinition after) {
    return !before.map(TableDefinition::layout).orElse(Layout.NONE).equals(after.layout());
  }

  public static AddFile tagged(AddFile file, Map<String, String> further) {
    Map<String, String> tags = new HashMap<>(Scala.javaMap(file.tags()));
    tags.putAll(further);
    return file.copyWithTags(Scala.map(tags));
  }

  private List<AddFile> write(Rewrite rewrite) {
    return transaction.write(session, rewrite.rows(), rewrite.options()).stream()
        .map(AddFile.class::cast)
        .toList();
  }

  /** Empty if Delta's data skipping shows that none of the mixed files has a row to remove. */
  private Optional<DeleteCommand> deleteIfNeeded(MixedFiles mixed) {
    BaseRelation relation =
        sparkLog.createRelation(
            Scala.seq(List.of()), scala.Option.apply(transaction.snapshot()), Scala.none(), false);
    LogicalPlan table = Plans.of(decrypting(session.baseRelationToDataFrame(relation)));
    // The rows that are there have no value in a column that this commit adds.
    List<StructField> added =
        Arrays.stream(transaction.metadata().schema().fields())
            .filter(column -> Columns.find(table.schema(), column.name()).isEmpty())
            .toList();
    Expression condition = Expressions.withNulls(session.expression(mixed.condition()), added);
    LogicalPlan plan =
        session.sessionState().analyzer().execute(new DeleteFromTable(table, condition));
    session.sessionState().analyzer().checkAnalysis(plan);
    DeleteCommand delete = (DeleteCommand) plan;
    Set<String> paths = mixed.files().stream().map(LiveFile::path).collect(Collectors.toSet());
    boolean needed =
        Scala.list(transaction.filterFiles(delete.condition().toList(), false)).stream()
            .anyMatch(file -> paths.contains(file.path()));
    return needed ? Optional.of(delete) : Optional.empty();
  }

  /** Delta's own DELETE keeps deletion vectors, row ids and the change feed right. */
  private void deleteRows(DeleteCommand delete) {
    List<Action> deletion =
        OptimisticTransaction.withActive(
            transaction,
            false,
            () -> Scala.list(delete.performDelete(session, sparkLog, transaction)._1()));
    actions.addAll(deletion);
  }

  /** Once a commit has change files, readers of the feed ignore its other files. */
  private void feedInserts(List<AddFile> added) {
    if (!added.isEmpty() && actions.stream().anyMatch(AddCDCFile.class::isInstance)) {
      DummySnapshot after = DeltaActions.emptySnapshotAfter(transaction);
      Dataset<Row> rows = sparkLog.createDataFrame(after, Scala.seq(added), false, Scala.none());
      Dataset<Row> inserts = decrypting(rows).withColumn("_change_type", functions.lit("insert"));
      actions.addAll(Scala.list(transaction.writeFiles(inserts)));
    }
  }

  private Dataset<Row> decrypting(Dataset<Row> scan) {
    return log.fileOptions().decrypting(session, scan);
  }
}
