package io.sluice.sink;

import static org.apache.spark.sql.functions.col;

import io.sluice.bridge.ConditionText;
import io.sluice.bridge.Expressions;
import io.sluice.bridge.Marked;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.expressions.Window;
import org.apache.spark.sql.functions;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;

/**
 * The rejects of a partial overwrite, some of which lie outside its part. Their values do not say
 * where they belong, so an overwrite of an overlapping part may have rejected the same input rows.
 * Equal rejects of parts that have nothing in common are different rows.
 *
 * @param part the write's, over the target's columns
 * @param rejects all of the write's
 */
record StrayRejects(PartialOverwrite write, Column part, Dataset<Row> rejects) {
  private static final String MARKER = "sluice.strays.";
  private static final Map<String, String> EXACT_JSON =
      Map.of(
          "ignoreNullFields", "true",
          "timestampFormat", "yyyy-MM-dd'T'HH:mm:ss.SSSSSSXXX",
          "timestampNTZFormat", "yyyy-MM-dd'T'HH:mm:ss.SSSSSS");

  /** Tells later writes the part that these came from. */
  Map<String, Long> marker(Markers markers) {
    return Map.of(markers.prefix() + MARKER + text().sql(), write.rejectedAt());
  }

  /**
   * The rejects without one copy for each that the quarantine has already. Empty if it has none.
   *
   * @param staying the writer's earlier rejects that this write does not replace
   * @param hasRival whether another sink's lie among them
   */
  Optional<Dataset<Row>> without(
      Dataset<Row> staying, Marked quarantine, Markers markers, boolean hasRival) {
    Dataset<Row> own = rejects.select(key(rejects), functions.struct(col("*")).as("row"));
    Column time = functions.unix_micros(Expressions.column(RejectedRows.QUARANTINED_AT));
    Dataset<Row> equal =
        staying.select(key(staying), time.as("time")).join(own.select("key"), "key", "left_semi");
    Set<Long> times = new HashSet<>();
    equal
        .select("time")
        .na()
        .drop()
        .distinct()
        .collectAsList()
        .forEach(row -> times.add(row.getLong(0)));

    String prefix = markers.prefix() + MARKER;
    Map<Long, ConditionText> parts = new HashMap<>();
    quarantine
        .markers()
        .forEach(
            (id, at) -> {
              if (id.startsWith(prefix) && times.remove(at)) {
                parts.put(at, new ConditionText(session(), id.substring(prefix.length())));
              }
            });
    // The other times are those of appends and whole overwrites, which overlap any part.
    Set<Long> overlapping = new HashSet<>(hasRival ? Set.of() : times);
    overlapping.addAll(overlapping(parts));
    if (overlapping.isEmpty()) {
      return Optional.empty();
    }
    Dataset<Row> known =
        equal.where(col("time").isin(overlapping.toArray())).groupBy("key").count();
    return Optional.of(
        own.withColumn(
                "copy", functions.row_number().over(Window.partitionBy("key").orderBy("key")))
            .join(known, "key", "left")
            .where(col("count").isNull().or(col("copy").gt(col("count"))))
            .select("row.*"));
  }

  /**
   * Two parts overlap if a row lies in both: one of this write's, or one made of the constants in
   * their conditions, since the overlap may have no rows but those that were rejected.
   */
  private Set<Long> overlapping(Map<Long, ConditionText> parts) {
    StructType target = write.target().schema();
    Map<Long, Column> both = new HashMap<>();
    List<ConditionText> texts = new ArrayList<>();
    parts.forEach(
        (at, text) ->
            text.over(target)
                .ifPresent(
                    other -> {
                      both.put(at, part.and(other));
                      texts.add(text);
                    }));
    Set<Long> found = new HashSet<>();
    if (both.isEmpty()) {
      return found;
    }
    ConditionText own = text();
    own.over(target).ifPresent(parses -> texts.add(own));
    for (Dataset<Row> rows :
        Stream.concat(Stream.of(corners(texts), rejects), write.written().stream()).toList()) {
      Column[] times =
          both.entrySet().stream()
              .map(
                  each ->
                      functions.when(write.holds(each.getValue(), rows.schema()), each.getKey()))
              .toArray(Column[]::new);
      rows.select(functions.explode(functions.array(times)))
          .na()
          .drop()
          .distinct()
          .collectAsList()
          .forEach(row -> found.add(row.getLong(0)));
    }
    return found;
  }

  /** Each combination of the constants that the conditions compare the columns with. */
  private Dataset<Row> corners(List<ConditionText> texts) {
    Dataset<Row> rows = session().range(1).drop("id");
    for (StructField column : write.target().schema().fields()) {
      Column[] constants =
          texts.stream()
              .flatMap(text -> text.constantsOf(column.name()).stream())
              .toArray(Column[]::new);
      if (constants.length > 0) {
        Column values =
            functions.array_append(functions.array(constants), functions.lit(null).cast("string"));
        rows = rows.withColumn(column.name(), functions.explode(functions.array_distinct(values)));
      }
    }
    return rows;
  }

  /** The input's values. It leaves NULLs out, so that a column that was added changes nothing. */
  private static Column key(Dataset<Row> rows) {
    Column[] values =
        Arrays.stream(rows.columns())
            .filter(
                name ->
                    !name.equals(RejectedRows.FAILED_RULES)
                        && !name.equals(RejectedRows.QUARANTINED_AT))
            .sorted()
            .map(Expressions::column)
            .toArray(Column[]::new);
    return functions.to_json(functions.struct(values), EXACT_JSON).as("key");
  }

  private ConditionText text() {
    return ConditionText.of(session(), write.target().schema(), part);
  }

  private SparkSession session() {
    return write.request().session();
  }
}
