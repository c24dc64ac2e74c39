package io.sluice.format.delta.read;

import io.sluice.catalyst.Expressions;
import io.sluice.catalyst.ScanFilters;
import io.sluice.filesystem.QualifiedPaths;
import io.sluice.format.delta.protocol.DeltaRules;
import io.sluice.format.delta.protocol.TableDefinition;
import io.sluice.interop.Scala;
import java.util.Arrays;
import java.util.List;
import org.apache.hadoop.fs.Path;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.classic.ExpressionUtils;
import org.apache.spark.sql.delta.Snapshot;
import org.apache.spark.sql.delta.actions.Metadata;
import org.apache.spark.sql.delta.files.TahoeFileIndex;
import org.apache.spark.sql.delta.files.TahoeLogFileIndex;
import org.apache.spark.sql.execution.datasources.FileIndex;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.StructType;

/** One scan, in a write's input, of a Delta table that the write also changes. */
public final class TableRead {
  private final SparkSession session;
  private final ScanFilters.Scan scan;
  private final Path root;
  private final long version;
  private final Metadata metadata;

  /** Made before the query is planned, so the scan sees this version or a later one. */
  public TableRead(SparkSession session, ScanFilters.Scan scan, FileIndex files) {
    TahoeLogFileIndex index = (TahoeLogFileIndex) files;
    Snapshot snapshot = index.getSnapshot();
    this.session = session;
    this.scan = scan;
    this.root = index.path();
    this.version = snapshot.version();
    this.metadata = snapshot.metadata();
  }

  public Path root() {
    return root;
  }

  public long version() {
    return version;
  }

  public String tableId() {
    return metadata.id();
  }

  /** Of the version that was read, without its clustering. */
  public TableDefinition definition() {
    return DeltaRules.definitionOf(metadata, List.of());
  }

  /**
   * Conditions that each row satisfies if the input depends on it; none if it depends on all rows.
   * Only those that mean the same for these columns, which a later version of the table has.
   */
  public List<Column> filters(StructType columns) {
    return scan.filters().stream()
        .filter(
            filter ->
                Scala.list(filter.references().toSeq()).stream()
                    .allMatch(column -> isAmong(column, columns)))
        .map(filter -> ExpressionUtils.column(Expressions.byNames(filter)))
        .toList();
  }

  /** True if the filters spell the condition out. They may imply it although this is false. */
  public boolean hasFilter(Column condition) {
    try {
      return scan.hasFilter(session, condition);
    } catch (Exception unknownColumn) { // Scala does not declare AnalysisException.
      return false;
    }
  }

  private static boolean isAmong(Attribute column, StructType columns) {
    return Arrays.stream(columns.fields())
        .anyMatch(
            field ->
                field.name().equals(column.name())
                    && DataType.equalsIgnoreNullability(field.dataType(), column.dataType()));
  }

  /** The table and the version that a planned scan has settled on. */
  public record Settled(Path root, String id, long version) {}

  public static Settled settledIn(FileIndex index) {
    TahoeFileIndex table = (TahoeFileIndex) index;
    return new Settled(table.path(), table.metadata().id(), table.version());
  }

  /** Whether the scan has not settled on a version yet. */
  public static boolean followsLatest(FileIndex index) {
    return index instanceof TahoeLogFileIndex log && !log.isTimeTravelQuery();
  }

  /** Whether this process has known no other version of such a scan's table since its analysis. */
  public static boolean isStillAsAnalyzed(FileIndex index, long version) {
    TahoeLogFileIndex log = (TahoeLogFileIndex) index;
    return log.snapshotAtAnalysis().version() == version
        && log.deltaLog().unsafeVolatileSnapshot().metadata().id().equals(log.metadata().id());
  }

  public static boolean isOfTable(FileIndex index) {
    return index instanceof TahoeFileIndex;
  }

  /** Whether the scan reads whichever version of this table is the latest. */
  public static boolean follows(FileIndex index, Path root) {
    return index instanceof TahoeLogFileIndex log
        && !log.isTimeTravelQuery()
        && QualifiedPaths.isSame(log.path(), root);
  }
}
