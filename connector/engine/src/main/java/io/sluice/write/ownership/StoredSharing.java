package io.sluice.write.ownership;

import com.fasterxml.jackson.core.type.TypeReference;
import io.sluice.catalyst.Columns;
import io.sluice.catalyst.Expressions;
import io.sluice.error.ErrorCode;
import io.sluice.error.Refusals;
import io.sluice.format.delta.action.LiveFile;
import io.sluice.format.delta.log.DeltaSnapshot;
import io.sluice.format.delta.protocol.TableDefinition;
import io.sluice.format.delta.table.RowSet;
import io.sluice.spec.SinkOptions;
import io.sluice.stored.Json;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.functions;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;

/**
 * What a table remembers about its writers, in its properties.
 *
 * @param predicates present if it is shared by predicates; in the order of their first writes
 */
public record StoredSharing(Optional<String> column, Optional<List<Claim>> predicates) {
  private static final String COLUMN = "sluice.shared.column";
  private static final String PREDICATES = "sluice.shared.predicates";
  private static final String UNSHARED = "sluice.unshared";
  private static final String LAKTORY_COLUMN = "_laktory_writer";

  private static final int WRITERS_SHOWN = 20;

  /** One writer's predicate. */
  public record Claim(String writer, String where) {}

  public static StoredSharing of(DeltaSnapshot snapshot, Refusals refusals) {
    return of(snapshot.definition(), refusals);
  }

  public static StoredSharing of(Optional<TableDefinition> definition, Refusals refusals) {
    Optional<List<Claim>> predicates =
        JsonProperty.read(definition, PREDICATES, new TypeReference<>() {}, refusals);
    return new StoredSharing(
        definition.flatMap(table -> columnOf(table, predicates.isPresent())), predicates);
  }

  private static Optional<String> columnOf(TableDefinition table, boolean hasPredicates) {
    String recorded = table.properties().get(COLUMN);
    if (recorded != null || hasPredicates) {
      return Optional.ofNullable(recorded);
    }
    // A table that was created as shared has its column before any writer has recorded it.
    Optional<StructField> column =
        ColumnOwner.columnFor(table.properties())
            .flatMap(name -> Columns.find(table.schema(), name));
    if (column.isEmpty() && !table.isEnabled(UNSHARED)) {
      column = Columns.find(table.schema(), LAKTORY_COLUMN);
    }
    return column.map(StructField::name);
  }

  /** None if it is not shared by predicates. */
  public List<Claim> claims() {
    return predicates.orElse(List.of());
  }

  /** Refuses a read or write with {@code shared.where} of a table that has a writer column. */
  void checkTakesPredicates(Refusals refusals, String operation) {
    if (column.isPresent()) {
      throw refusals.of(
          ErrorCode.SHARING_CONFLICT,
          "it is shared by column '%s', but the %s uses shared.where"
              .formatted(column.get(), operation),
          "Name the writer with shared.writer_id alone.");
    }
  }

  /** The options by which a write names this writer, with its predicate if it has one. */
  public Map<String, String> optionsOf(String writer) {
    Map<String, String> options = new HashMap<>(Map.of(SinkOptions.WRITER_ID.key(), writer));
    claims().stream()
        .filter(claim -> claim.writer().equals(writer))
        .forEach(claim -> options.put(SinkOptions.WRITER_PREDICATE.key(), claim.where()));
    return options;
  }

  /** Each row's writer; NULL if it has none. */
  public Column ownerOfRow(SparkSession session) {
    Column owner = functions.lit(null).cast(DataTypes.StringType);
    List<Claim> claims = claims();
    // Backwards, since a row that two predicates match stays with the earlier writer.
    for (int index = claims.size() - 1; index >= 0; index--) {
      Claim claim = claims.get(index);
      owner =
          functions
              .when(Expressions.parse(session, claim.where()), claim.writer())
              .otherwise(owner);
    }
    return column.map(Expressions::column).orElse(owner);
  }

  static Map<String, String> byColumn(String column) {
    return Map.of(COLUMN, column);
  }

  static Map<String, String> byPredicates(List<Claim> claims) {
    return Map.of(PREDICATES, Json.write(claims));
  }

  /** A copy of a Laktory table has its writer column without being shared. */
  static Map<String, String> unshared(StructType input) {
    return Columns.find(input, LAKTORY_COLUMN).isPresent() ? Map.of(UNSHARED, "true") : Map.of();
  }

  public boolean isShared() {
    return column.isPresent() || predicates.isPresent();
  }

  /** " by a, b", from the log alone: a refusal runs no job. */
  String describeWriters(DeltaSnapshot snapshot) {
    Set<String> writers = new TreeSet<>();
    claims().forEach(claim -> writers.add(claim.writer() + " (" + claim.where() + ")"));
    TableDefinition table = snapshot.definition().orElse(null);
    if (table != null && column.isPresent()) {
      Columns.find(table.schema(), column.get())
          .map(table::physicalName)
          .ifPresent(name -> snapshot.forEachFile(file -> writers.addAll(writersOf(file, name))));
    }
    String shown = writers.stream().limit(WRITERS_SHOWN).collect(Collectors.joining(", "));
    return writers.isEmpty() ? "" : " by writers that include " + shown;
  }

  private static List<String> writersOf(LiveFile file, String column) {
    return Optional.ofNullable(file.tags().get(Owner.TAG))
        .or(() -> Optional.ofNullable(file.partitionValues().get(column)))
        .map(List::of)
        .or(
            () ->
                RowSet.TextBounds.of(file, column)
                    .map(bounds -> List.of(bounds.minimum(), bounds.maximum())))
        .orElse(List.of());
  }
}
