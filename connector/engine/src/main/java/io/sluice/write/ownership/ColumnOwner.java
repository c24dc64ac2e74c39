package io.sluice.write.ownership;

import static org.apache.spark.sql.functions.lit;

import io.sluice.catalyst.Columns;
import io.sluice.error.ErrorCode;
import io.sluice.error.Refusals;
import io.sluice.format.delta.log.DeltaSnapshot;
import io.sluice.format.delta.protocol.TableDefinition;
import io.sluice.format.delta.table.RowSet;
import io.sluice.options.StoredOptions;
import io.sluice.schema.TargetInput;
import io.sluice.spec.Sharing;
import io.sluice.spec.SinkOptions;
import java.util.Map;
import java.util.Optional;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;

/** A writer that owns the rows whose writer column holds its id. */
public record ColumnOwner(SparkSession session, String writer, String columnName) implements Owner {
  private static final String DEFAULT_COLUMN = Sharing.ByColumn.DEFAULT_COLUMN;

  /** The writer column that a table's stored options ask for. */
  public static Optional<String> columnFor(Map<String, String> properties) {
    return Optional.of(StoredOptions.in(properties))
        .filter(StoredOptions::shares)
        .map(stored -> stored.getOrDefault(SinkOptions.WRITER_COLUMN.key(), DEFAULT_COLUMN));
  }

  public static ColumnOwner of(
      SparkSession session,
      Refusals refusals,
      Sharing.ByColumn sharing,
      StoredSharing stored,
      DeltaSnapshot snapshot) {
    if (stored.predicates().isPresent()) {
      throw refusals.of(
          ErrorCode.SHARING_CONFLICT,
          "it is shared by predicates, but the write uses a writer column",
          "Select this writer's rows with shared.where.");
    }
    String name = stored.column().or(sharing::column).orElse(DEFAULT_COLUMN);
    if (!sharing.column().orElse(name).equalsIgnoreCase(name)) {
      throw refusals.of(
          ErrorCode.SHARING_CONFLICT,
          "its writer column is '%s', but shared.column is '%s'"
              .formatted(name, sharing.column().orElseThrow()),
          "Remove shared.column.");
    }
    Optional<StructField> existing =
        snapshot.definition().flatMap(table -> Columns.find(table.schema(), name));
    if (existing.isEmpty() && snapshot.hasFiles()) {
      throw refusals.of(
          ErrorCode.SHARING_CONFLICT,
          "it has rows but no writer column '%s', so they would have no owner".formatted(name),
          "Add and fill that column, reset the table without shared, or use shared.where.");
    }
    if (existing.isPresent() && !existing.get().dataType().equals(DataTypes.StringType)) {
      throw refusals.of(
          ErrorCode.SHARING_CONFLICT,
          "writer column '%s' is %s, not STRING".formatted(name, existing.get().dataType().sql()),
          "Name another column in shared.column.");
    }
    return new ColumnOwner(
        session, sharing.writerId().orElseThrow(), existing.map(StructField::name).orElse(name));
  }

  @Override
  public Optional<String> id() {
    return Optional.of(writer);
  }

  @Override
  public Optional<String> column() {
    return Optional.of(columnName);
  }

  @Override
  public RowSet rows(TableDefinition table) {
    return RowSet.withValue(
            session, table, Columns.find(table.schema(), columnName).orElseGet(this::field), writer)
        .decidedByTag(TAG, writer);
  }

  @Override
  public Map<String, String> properties(StructType input) {
    return StoredSharing.byColumn(columnName);
  }

  @Override
  public TargetInput mark(TargetInput input) {
    return input.with(field(), lit(writer));
  }

  private StructField field() {
    return DataTypes.createStructField(columnName, DataTypes.StringType, true);
  }
}
