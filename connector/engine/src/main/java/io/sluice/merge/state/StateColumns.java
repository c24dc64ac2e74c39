package io.sluice.merge.state;

import io.sluice.catalyst.Columns;
import io.sluice.catalyst.Expressions;
import io.sluice.error.ErrorCode;
import io.sluice.error.Refusals;
import io.sluice.format.delta.protocol.TableDefinition;
import io.sluice.format.delta.table.TableRows;
import io.sluice.merge.row.RowLayout;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.MapType;
import org.apache.spark.sql.types.StringType;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;

/**
 * A stored state under the names that its table's columns have now. Under column mapping a column
 * is known by its physical name, which a rename keeps, and which one that is added again lacks.
 *
 * @param before the table's columns when the state was written. Others are matched by their names
 */
public record StateColumns(
    Manifest manifest, TableDefinition table, StructType before, Refusals refusals) {
  /** Starts the name that {@link #rowSchema} gives to what the table no longer has. */
  static final String DROPPED = "_sluice_dropped_";

  private static final StructType UNKNOWN = new StructType();

  static StateColumns of(Manifest manifest, TableDefinition table, Refusals refusals) {
    String json = table.mapsColumns() ? manifest.tableSchema() : null;
    StructType before = json == null ? UNKNOWN : (StructType) DataType.fromJson(json);
    return new StateColumns(manifest, table, before, refusals);
  }

  public Manifest.Settings settings() {
    Manifest.Settings stored = manifest.settings();
    return new Manifest.Settings(
        required(stored.keys(), "a key").stream().sorted().toList(),
        stored.ordering(),
        required(stored.interval(), "the start or end of each version"));
  }

  /** A key, start or end that was dropped, so that {@link #settings} refuses. */
  public Optional<String> lostColumn() {
    Manifest.Settings stored = manifest.settings();
    return Stream.concat(stored.keys().stream(), stored.interval().stream())
        .filter(column -> nameNow(column).isEmpty())
        .findFirst();
  }

  public List<String> sequenceColumns() {
    return required(manifest.sequenceColumns(), "the sequence of each row");
  }

  /** Without the columns that were dropped. */
  Map<String, String> treatment() {
    Map<String, String> columns = new TreeMap<>();
    manifest
        .treatment()
        .forEach((column, words) -> nameNow(column).ifPresent(name -> columns.put(name, words)));
    return columns;
  }

  RowDigest digest() {
    RowDigest stored = manifest.digest();
    return stored == null
        ? new RowDigest(
            null, treatment().keySet().stream().collect(Collectors.toMap(name -> name, name -> 0L)))
        : stored.renamed(column -> nameNow(column).orElse(DROPPED + column));
  }

  /** The reverse, for a manifest that keeps its schemas. */
  RowDigest asStored(RowDigest digest) {
    Map<String, String> earlier = new TreeMap<>();
    Manifest.lowerCase(List.of(before.fieldNames()))
        .forEach(column -> nameNow(column).ifPresent(name -> earlier.put(name, column)));
    return digest.renamed(name -> earlier.getOrDefault(name, name));
  }

  /** Version 1 of the format has no such record, but names a sequence that the table stores. */
  Map<String, List<String>> orderBy() {
    Map<String, List<String>> stored = manifest.orderBy();
    if (stored == null) {
      return sequenceColumns().isEmpty() ? Map.of() : Map.of("", sequenceColumns());
    }
    Map<String, List<String>> byNode = new TreeMap<>();
    stored.forEach(
        (node, columns) ->
            byNode.put(node, columns.stream().map(name -> nameNow(name).orElse(name)).toList()));
    return byNode;
  }

  /** The runs' schema, with today's names. What was dropped has a name that no column has. */
  public StructType rowSchema() {
    StructType renamed = new StructType();
    for (StructField stored : manifest.rowSchema().fields()) {
      renamed = renamed.add(rowColumn(stored).orElse(dropped(stored, renamed.size())));
    }
    return renamed;
  }

  /** Takes the runs' rows to {@link #rowSchema}. A cast matches a struct's fields by position. */
  public Dataset<Row> rename(Dataset<Row> rows) {
    StructField[] stored = manifest.rowSchema().fields();
    StructField[] renamed = rowSchema().fields();
    Column[] columns = new Column[stored.length];
    for (int index = 0; index < columns.length; index++) {
      Column value = Expressions.column(stored[index].name());
      DataType type = renamed[index].dataType();
      columns[index] =
          (type.equals(stored[index].dataType()) ? value : value.cast(type.asNullable()))
              .as(renamed[index].name());
    }
    return rows.select(columns);
  }

  private Optional<StructField> rowColumn(StructField stored) {
    String name = stored.name();
    if (name.startsWith(RowLayout.VALUE_PREFIX)) {
      String column = name.substring(RowLayout.VALUE_PREFIX.length());
      return field(column, stored.dataType(), before, table.schema())
          .map(now -> Columns.nullable(RowLayout.valueName(now.name()), now.dataType()));
    }
    if (name.startsWith(RowLayout.KEY_PREFIX)) {
      String column = name.substring(RowLayout.KEY_PREFIX.length());
      return nameNow(column)
          .map(now -> Columns.nullable(RowLayout.keyName(now), typeNow(column, stored)));
    }
    List<String> interval = manifest.settings().interval();
    if (!interval.isEmpty() && (name.equals(RowLayout.SEQUENCE) || name.equals(RowLayout.END))) {
      return Optional.of(Columns.nullable(name, typeNow(interval.get(0), stored)));
    }
    return Optional.of(stored);
  }

  /** Keys and sequences are never dropped for their type: they are converted, or fail the merge. */
  private DataType typeNow(String column, StructField stored) {
    return field(column, stored.dataType(), before, table.schema()).orElse(stored).dataType();
  }

  /** Empty if the field was dropped, or has a type now that cannot hold its values. */
  private Optional<StructField> field(
      String name, DataType stored, StructType then, StructType now) {
    DataType earlier = Columns.find(then, name).map(StructField::dataType).orElse(UNKNOWN);
    return successor(name, then, now)
        .flatMap(
            own ->
                renamed(stored, earlier, own.dataType())
                    .map(type -> Columns.nullable(own.name(), type)));
  }

  private Optional<DataType> renamed(DataType stored, DataType then, DataType now) {
    if (stored instanceof StructType struct && now instanceof StructType fields) {
      StructType earlier = then instanceof StructType known ? known : UNKNOWN;
      StructType renamed = new StructType();
      for (StructField own : struct.fields()) {
        Optional<StructField> kept = field(own.name(), own.dataType(), earlier, fields);
        renamed =
            kept.isPresent()
                ? renamed.add(
                    kept.get().name(), kept.get().dataType(), own.nullable(), own.metadata())
                : renamed.add(dropped(own, renamed.size()));
      }
      return Optional.of(renamed);
    }
    if (stored instanceof ArrayType array && now instanceof ArrayType own) {
      DataType earlier = then instanceof ArrayType known ? known.elementType() : UNKNOWN;
      return renamed(array.elementType(), earlier, own.elementType())
          .map(element -> DataTypes.createArrayType(element, array.containsNull()));
    }
    if (stored instanceof MapType map && now instanceof MapType own) {
      MapType earlier = then instanceof MapType known ? known : new MapType(UNKNOWN, UNKNOWN, true);
      Optional<DataType> key = renamed(map.keyType(), earlier.keyType(), own.keyType());
      Optional<DataType> value = renamed(map.valueType(), earlier.valueType(), own.valueType());
      return key.isEmpty() || value.isEmpty()
          ? Optional.empty()
          : Optional.of(new MapType(key.get(), value.get(), map.valueContainsNull()));
    }
    boolean isText = stored instanceof StringType && now instanceof StringType;
    return isText || TableRows.isLossless(stored, now) ? Optional.of(stored) : Optional.empty();
  }

  private Optional<StructField> successor(String name, StructType then, StructType now) {
    Optional<StructField> earlier = Columns.find(then, name);
    if (earlier.isEmpty()) {
      return Columns.find(now, name);
    }
    Optional<StructField> same = withPhysicalName(now, table.physicalName(earlier.get()));
    // Turning column mapping off and on again makes each name the physical one.
    String logical = earlier.get().name();
    return same.isEmpty() && withPhysicalName(then, logical).isEmpty()
        ? withPhysicalName(now, logical)
        : same;
  }

  private Optional<StructField> withPhysicalName(StructType fields, String name) {
    return Arrays.stream(fields.fields())
        .filter(field -> table.physicalName(field).equals(name))
        .findFirst();
  }

  private Optional<String> nameNow(String column) {
    return successor(column, before, table.schema())
        .map(field -> field.name().toLowerCase(Locale.ROOT));
  }

  private List<String> required(List<String> columns, String content) {
    for (String column : columns) {
      if (nameNow(column).isEmpty()) {
        throw refusals.of(
            ErrorCode.MERGE_STATE_CONFLICT,
            "column %s held %s, and has been dropped since the last merge"
                .formatted(column, content),
            "RESTORE a version that has it. Otherwise " + StateFolder.STARTING_ANEW);
      }
    }
    return columns.stream().map(column -> nameNow(column).orElseThrow()).toList();
  }

  private static StructField dropped(StructField stored, int position) {
    return Columns.nullable(DROPPED + position, stored.dataType());
  }
}
