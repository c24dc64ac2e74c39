package io.sluice.schema;

import io.sluice.catalyst.Columns;
import io.sluice.catalyst.Conversions;
import io.sluice.catalyst.Expressions;
import io.sluice.catalyst.Sessions;
import io.sluice.spec.TargetSpec.StoreAssignment;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.NullType;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;

/**
 * Fields that have had no value yet, and so have no type. A query sees them as VOID. A table only
 * names them in a property, because Delta could not change a placeholder's type without rewriting
 * its files and breaking its streams; so a field that gets a type is just a new column.
 */
public final class UntypedFields {
  /** A session's setting: its writes can put such fields off. Other sessions see them as STRING. */
  public static final String SETTING = "spark.pipeline.untypedFields";

  /** Holds them as a JSON schema, inside the structs and arrays that lead to them. */
  public static final String PROPERTY = "sluice.untyped";

  private UntypedFields() {}

  public static boolean isOn(SparkSession session) {
    return Boolean.parseBoolean(Sessions.setting(session, SETTING).orElse("false"));
  }

  /** Whether no part of it has a type. */
  public static boolean is(DataType type) {
    if (type instanceof StructType struct) {
      return Arrays.stream(struct.fields()).allMatch(field -> is(field.dataType()));
    }
    return type instanceof ArrayType array ? is(array.elementType()) : type instanceof NullType;
  }

  public static StructType without(StructType schema) {
    return Columns.map(
        Columns.filter(schema, field -> !is(field.dataType())),
        field -> Columns.withType(field, without(field.dataType())));
  }

  private static DataType without(DataType type) {
    if (type instanceof ArrayType array) {
      return new ArrayType(without(array.elementType()), array.containsNull());
    }
    return type instanceof StructType struct ? without(struct) : type;
  }

  public static StructType asText(StructType schema) {
    return Columns.map(schema, field -> Columns.withType(field, asText(field.dataType())));
  }

  private static DataType asText(DataType type) {
    if (type instanceof ArrayType array) {
      return new ArrayType(asText(array.elementType()), array.containsNull());
    }
    if (type instanceof StructType struct) {
      return asText(struct);
    }
    return type instanceof NullType ? DataTypes.StringType : type;
  }

  /** As the queries of a session see them. */
  public static StructType shown(SparkSession session, StructType schema) {
    return isOn(session) ? schema : asText(schema);
  }

  public static StructType recordedIn(Map<String, String> properties) {
    String json = properties.get(PROPERTY);
    return json == null ? new StructType() : (StructType) DataType.fromJson(json);
  }

  /** Those of an input that a table lacks. */
  public static StructType missing(StructType input, StructType table) {
    List<StructField> missing = new ArrayList<>();
    for (StructField field : input.fields()) {
      Optional<StructField> stored = Columns.find(table, field.name());
      if (stored.isPresent()) {
        missing(field.dataType(), stored.get().dataType())
            .ifPresent(type -> missing.add(Columns.nullable(field.name(), type)));
      } else if (is(field.dataType())) {
        missing.add(Columns.nullable(field.name(), field.dataType().asNullable()));
      }
    }
    return Columns.schemaOf(missing);
  }

  private static Optional<DataType> missing(DataType input, DataType table) {
    if (input instanceof ArrayType offered && table instanceof ArrayType stored) {
      return missing(offered.elementType(), stored.elementType()).map(DataTypes::createArrayType);
    }
    if (input instanceof StructType offered && table instanceof StructType stored) {
      StructType inner = missing(offered, stored);
      return inner.isEmpty() ? Optional.empty() : Optional.of(inner);
    }
    return Optional.empty();
  }

  /** The schema, and after its own fields at each depth those that only the other has. */
  public static StructType with(StructType schema, StructType untyped) {
    StructType all =
        Columns.map(
            schema,
            field ->
                Columns.find(untyped, field.name())
                    .map(own -> Columns.withType(field, with(field.dataType(), own.dataType())))
                    .orElse(field));
    for (StructField field : untyped.fields()) {
      if (Columns.find(schema, field.name()).isEmpty()) {
        all = all.add(field);
      }
    }
    return all;
  }

  private static DataType with(DataType type, DataType untyped) {
    if (type instanceof ArrayType array && untyped instanceof ArrayType other) {
      return new ArrayType(with(array.elementType(), other.elementType()), array.containsNull());
    }
    if (type instanceof StructType struct && untyped instanceof StructType other) {
      return with(struct, other);
    }
    return type instanceof NullType ? untyped : type;
  }

  /** A table's rows, with NULL for each field that its properties name. */
  public static Dataset<Row> restored(Dataset<Row> rows, Map<String, String> properties) {
    StructType stored = rows.schema();
    StructType all = with(stored, shown(rows.sparkSession(), recordedIn(properties)));
    if (all.equals(stored)) {
      return rows;
    }
    return rows.select(
        Arrays.stream(all.fields()).map(field -> valueOf(field, stored)).toArray(Column[]::new));
  }

  private static Column valueOf(StructField field, StructType stored) {
    Optional<DataType> own = Columns.find(stored, field.name()).map(StructField::dataType);
    if (own.isEmpty()) {
      return Conversions.nullOf(field.dataType()).as(field.name());
    }
    Column value = Expressions.column(field.name());
    return own.get().equals(field.dataType())
        ? value
        : Conversions.convert(
                value, own.get(), field.dataType(), field.name(), StoreAssignment.EXACT)
            .as(field.name(), field.metadata());
  }
}
