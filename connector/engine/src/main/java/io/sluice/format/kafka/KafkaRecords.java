package io.sluice.format.kafka;

import io.sluice.catalyst.Columns;
import io.sluice.catalyst.Expressions;
import io.sluice.error.ErrorCode;
import io.sluice.error.Refusals;
import io.sluice.quality.RejectedRows;
import io.sluice.spec.Format;
import io.sluice.spec.KafkaOptions;
import io.sluice.spec.KafkaSinkSpec;
import io.sluice.spec.SinkSpec;
import io.sluice.spec.WriterOptions;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.functions;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.BinaryType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.MapType;
import org.apache.spark.sql.types.NullType;
import org.apache.spark.sql.types.StringType;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;

/** Makes a sink's rows into the columns that Spark's Kafka writer takes. */
public final class KafkaRecords {
  private static final String KEY = "key";
  private static final String VALUE = "value";
  private static final String TOPIC = "topic";
  private static final String PARTITION = "partition";
  private static final String HEADERS = "headers";
  private static final DataType HEADERS_TYPE =
      DataType.fromDDL("ARRAY<STRUCT<key: STRING, value: BINARY>>");
  private static final List<String> VERDICT =
      List.of(RejectedRows.FAILED_RULES, RejectedRows.QUARANTINED_AT);

  private final KafkaSinkSpec spec;
  private final StructType input;
  private final Refusals refusals;
  private final Map<String, Column> record = new LinkedHashMap<>();
  private final Set<StructField> used = new HashSet<>();

  /** Refuses rows that make no records. */
  public KafkaRecords(SinkSpec sink, KafkaSinkSpec spec, StructType input) {
    this.spec = spec;
    this.input = input;
    this.refusals = sink.target().refusals();
    boolean isRaw =
        spec.valueFormat()
            .map(KafkaOptions.ValueFormat.RAW::equals)
            .orElseGet(() -> Columns.find(input, VALUE).isPresent());
    if (isRaw) {
      addRaw(sink.isQuarantine());
    } else {
      record.put(VALUE, json(List.of(input.fields())));
    }
    if (!spec.keyColumns().isEmpty()) {
      List<StructField> keys =
          spec.keyColumns().stream().map(name -> required(name, "key_columns")).toList();
      record.put(KEY, keys.size() == 1 ? text(keys.get(0)) : json(keys));
    }
    if (spec.topic().isEmpty()) {
      Optional<StructField> topic = Columns.find(input, TOPIC);
      if (topic.isEmpty()) {
        throw refusals.of(
            ErrorCode.OPTION_MISSING,
            "neither an option nor a column names the topic",
            "Set the option topic.");
      }
      record.put(TOPIC, text(topic.get()));
    }
    if (spec.valueFormat().isEmpty() && !unsent().isEmpty()) {
      throw refusals.of(
          ErrorCode.OPTION_MISSING,
          "a record could be the column 'value' or the whole row, and the first would lose %s"
              .formatted(String.join(", ", unsent())),
          "Set value_format=json to send whole rows, or value_format=raw to send that column"
              + " alone.");
    }
  }

  public Dataset<Row> of(Dataset<Row> rows) {
    return rows.select(
        record.entrySet().stream()
            .map(part -> part.getValue().as(part.getKey()))
            .toArray(Column[]::new));
  }

  /** The input's columns that no part of a record is made of. */
  private List<String> unsent() {
    return Columns.names(input, field -> !used.contains(field));
  }

  /** As in Spark's own sink. A rejected row keeps its bytes, and has its verdict in the headers. */
  private void addRaw(boolean isQuarantine) {
    StructField value = required(VALUE, "value_format=raw");
    if (!isBytes(value.dataType())) {
      throw refusals.of(
          ErrorCode.SCHEMA_MISMATCH,
          "the column 'value' is %s, but a record's value is text or binary"
              .formatted(value.dataType().sql()),
          "Set value_format=json to send whole rows, or cast the column to send it alone.");
    }
    record.put(VALUE, text(value));
    if (spec.keyColumns().isEmpty()) {
      Columns.find(input, KEY).ifPresent(key -> record.put(KEY, text(key)));
    }
    Columns.find(input, PARTITION)
        .ifPresent(field -> record.put(PARTITION, typed(field, DataTypes.IntegerType)));
    Columns.find(input, HEADERS)
        .ifPresent(field -> record.put(HEADERS, typed(field, HEADERS_TYPE)));
    if (isQuarantine) {
      Column verdict =
          functions
              .array(VERDICT.stream().map(this::header).toArray(Column[]::new))
              .cast(HEADERS_TYPE);
      record.merge(
          HEADERS,
          verdict,
          (own, added) -> functions.coalesce(functions.concat(own, added), added));
    }
  }

  private Column header(String column) {
    return functions.struct(functions.lit(column), text(required(column, "is_quarantine")));
  }

  private Column typed(StructField field, DataType type) {
    if (!DataType.equalsIgnoreNullability(field.dataType(), type)) {
      throw refusals.of(
          ErrorCode.SCHEMA_MISMATCH,
          "the column '%s' is %s, but Kafka takes it as %s"
              .formatted(field.name(), field.dataType().sql(), type.sql()),
          "Cast or drop it, or set value_format=json to send whole rows.");
    }
    return use(field);
  }

  private Column text(StructField field) {
    DataType type = field.dataType();
    if (type instanceof StructType || type instanceof ArrayType || type instanceof MapType) {
      return functions.to_json(use(field), jsonOptions());
    }
    return type instanceof BinaryType ? use(field) : use(field).cast(DataTypes.StringType);
  }

  private Column json(List<StructField> fields) {
    return functions.to_json(
        functions.struct(
            fields.stream().map(field -> use(field).as(field.name())).toArray(Column[]::new)),
        jsonOptions());
  }

  private Column use(StructField field) {
    used.add(field);
    return Expressions.column(field.name());
  }

  private StructField required(String name, String option) {
    return Columns.find(input, name)
        .orElseThrow(
            () ->
                refusals.of(
                    ErrorCode.SCHEMA_MISMATCH,
                    "%s needs the column '%s', which the input lacks".formatted(option, name),
                    Columns.suggestion(input, name)));
  }

  private static boolean isBytes(DataType type) {
    return type instanceof StringType || type instanceof BinaryType || type instanceof NullType;
  }

  /** A consumer must be able to tell a NULL from a column that is not there. */
  private static Map<String, String> jsonOptions() {
    Map<String, String> options = WriterOptions.defaults(Format.JSON);
    options.put("ignoreNullFields", "false");
    return options;
  }
}
