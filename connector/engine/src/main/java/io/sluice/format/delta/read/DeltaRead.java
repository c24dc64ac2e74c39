package io.sluice.format.delta.read;

import io.sluice.catalyst.Expressions;
import io.sluice.catalyst.Plans;
import io.sluice.error.ErrorCode;
import io.sluice.error.Refusals;
import io.sluice.format.delta.protocol.DeltaRules;
import io.sluice.format.delta.protocol.TableDefinition;
import io.sluice.interop.Scala;
import io.sluice.spec.ReadSpec;
import io.sluice.spec.TargetSpec;
import io.sluice.stored.StoredFormat;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.hadoop.fs.Path;
import org.apache.spark.sql.AnalysisException;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.delta.DeltaLog;
import org.apache.spark.sql.delta.Snapshot;
import org.apache.spark.sql.delta.actions.Metadata;
import org.apache.spark.sql.delta.files.TahoeLogFileIndex;
import org.apache.spark.sql.execution.datasources.HadoopFsRelation;
import org.apache.spark.sql.execution.datasources.LogicalRelation;

/** A read of a table by Delta's own source. */
public final class DeltaRead {
  private final SparkSession session;
  private final TargetSpec target;
  private final Map<String, String> options;
  private final Dataset<Row> rows;
  private final Map<String, String> properties;

  /** Refuses a location that has no table, or one of a newer format. */
  public DeltaRead(SparkSession session, ReadSpec.Delta spec, boolean streaming) {
    this.session = session;
    this.target = spec.target();
    this.options = new HashMap<>(spec.options());
    options.putAll(target.storageOptions());
    try {
      this.rows =
          streaming
              ? session.readStream().format("delta").options(options).load(target.path())
              : session.read().format("delta").options(options).load(target.path());
    } catch (Exception failure) { // Scala does not declare AnalysisException.
      if (failure instanceof AnalysisException && latest().version() < 0) {
        throw Refusals.reading(target.path())
            .of(
                ErrorCode.TARGET_MISSING,
                "there is no Delta table",
                "Check the path, or write the table first. For plain files, set format.",
                failure);
      }
      throw failure;
    }
    this.properties = Scala.javaMap(metadata().configuration());
    StoredFormat.checkTable(properties, target.path());
  }

  public Map<String, String> properties() {
    return properties;
  }

  /** Every row and column. */
  public Dataset<Row> rows() {
    return rows;
  }

  /** Of the version that a batch reads; for a stream or a change feed, of the latest. */
  public TableDefinition definition() {
    return DeltaRules.definitionOf(metadata(), List.of());
  }

  /**
   * A stream of one writer's rows, with every column.
   *
   * @param tag names the owner on commits and files
   * @param condition picks the writer's rows from the files that have no owner
   */
  public Dataset<Row> writerStream(String tag, String writer, Column condition) {
    Column owned = Expressions.column(WriterSource.OWNED_FILE);
    return session
        .readStream()
        .format(WriterSourceProvider.class.getName())
        .options(options)
        .option(WriterSourceProvider.TAG, tag)
        .option(WriterSourceProvider.WRITER, writer)
        .load(target.path())
        .where(owned.or(condition))
        .drop(owned);
  }

  /**
   * Delta's own stream of every row, which refuses a checkpoint that has followed another writer
   * than the one, if any, that the caller filters for.
   */
  public Dataset<Row> checkedStream(Optional<String> writer) {
    return session
        .readStream()
        .format(WriterSourceProvider.class.getName())
        .options(options)
        .option(WriterSourceProvider.WRITER, writer.orElse(""))
        .load(target.path());
  }

  private Metadata metadata() {
    return Scala.list(Plans.of(rows).collectLeaves()).get(0) instanceof LogicalRelation leaf
            && leaf.relation() instanceof HadoopFsRelation files
            && files.location() instanceof TahoeLogFileIndex index
        ? index.snapshotAtAnalysis().metadata()
        : latest().metadata();
  }

  private Snapshot latest() {
    return DeltaLog.forTable(session, new Path(target.path()), Scala.map(target.storageOptions()))
        .update(false, Scala.none(), Scala.none());
  }
}
