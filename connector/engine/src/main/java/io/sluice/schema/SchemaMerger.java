package io.sluice.schema;

import io.sluice.catalyst.Columns;
import io.sluice.catalyst.Conversions;
import io.sluice.catalyst.Expressions;
import io.sluice.error.ErrorCode;
import io.sluice.error.PipelineException;
import io.sluice.error.Refusals;
import io.sluice.name.Names;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.MapType;
import org.apache.spark.sql.types.Metadata;
import org.apache.spark.sql.types.MetadataBuilder;
import org.apache.spark.sql.types.NullType;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;

/**
 * Fits an input's columns into a schema, adding the new ones and refusing what would lose data.
 *
 * @param checksValues picks the top-level columns that accept a lossy type, and check each value
 */
public record SchemaMerger(
    Refusals refusals, boolean addsColumns, Predicate<StructField> checksValues) {

  /** An input's field as a new column: nullable, and without another table's metadata. */
  public static StructField asNewColumn(StructField field) {
    StructField plain =
        new StructField(field.name(), asNewType(field.dataType()), true, keptOf(field));
    return field.getComment().isDefined() ? plain.withComment(field.getComment().get()) : plain;
  }

  public static StructType asNewSchema(StructType schema) {
    return Columns.map(schema, SchemaMerger::asNewColumn);
  }

  public StructType merge(StructType table, StructType input) {
    return mergeFields(table, input, "", false);
  }

  private static DataType asNewType(DataType type) {
    if (type instanceof StructType struct) {
      return asNewSchema(struct);
    }
    if (type instanceof ArrayType array) {
      return new ArrayType(asNewType(array.elementType()), true);
    }
    return type instanceof MapType map
        ? new MapType(asNewType(map.keyType()), asNewType(map.valueType()), true)
        : type;
  }

  private StructType mergeFields(
      StructType table, StructType input, String parent, boolean checked) {
    List<StructField> merged = new ArrayList<>();
    for (StructField field : table.fields()) {
      String path = Columns.path(parent, field.name());
      Optional<StructField> offered = Columns.find(input, field.name());
      checkPresence(field, offered.isPresent(), path);
      boolean lenient = parent.isEmpty() ? checksValues.test(field) : checked;
      DataType type =
          offered.isEmpty()
              ? field.dataType()
              : mergeTypes(field.dataType(), offered.get().dataType(), path, lenient);
      merged.add(Columns.withType(field, type));
    }
    for (StructField field : input.fields()) {
      if (Columns.find(table, field.name()).isEmpty()) {
        if (!addsColumns) {
          throw mismatch(
              "column %s is not in the table, and mergeSchema is false"
                  .formatted(Columns.path(parent, field.name())),
              "Drop the column from the input, or set mergeSchema=true to add it.");
        }
        merged.add(asNewColumn(field));
      }
    }
    return Columns.schemaOf(merged);
  }

  private void checkPresence(StructField field, boolean offered, String path) {
    if (!offered && !field.nullable() && !Columns.isComputed(field)) {
      throw mismatch(
          "column %s is NOT NULL, but the input lacks it".formatted(path),
          "Add the column to the input.");
    }
    if (offered
        && Columns.isIdentity(field)
        && !field.metadata().getBoolean("delta.identity.allowExplicitInsert")) {
      throw mismatch(
          "column %s is GENERATED ALWAYS AS IDENTITY, but the input has it".formatted(path),
          "Drop the column from the input.");
    }
  }

  private DataType mergeTypes(DataType table, DataType input, String path, boolean checked) {
    if (table instanceof StructType stored && input instanceof StructType offered) {
      return mergeFields(stored, offered, path, checked);
    }
    if (table instanceof ArrayType stored && input instanceof ArrayType offered) {
      return new ArrayType(
          mergeTypes(stored.elementType(), offered.elementType(), path + ".element", checked),
          stored.containsNull());
    }
    if (table instanceof MapType stored && input instanceof MapType offered) {
      return new MapType(
          mergeTypes(stored.keyType(), offered.keyType(), path + ".key", checked),
          mergeTypes(stored.valueType(), offered.valueType(), path + ".value", checked),
          stored.valueContainsNull());
    }
    if (table instanceof NullType) {
      return asNewType(input);
    }
    if (Columns.sameShape(table, input)
        || Conversions.isLossless(input, table)
        || (checked && !isNested(input) && !isNested(table) && Expressions.canCast(input, table))) {
      return table;
    }
    throw mismatch(
        "column %s is %s in the table but %s in the input, which could lose data"
            .formatted(path, table.sql(), input.sql()),
        "Cast it in the input, declare the table's type in schema_definition to have each value"
            + " checked, or change the table's type.");
  }

  private static boolean isNested(DataType type) {
    return type instanceof StructType || type instanceof ArrayType || type instanceof MapType;
  }

  private PipelineException mismatch(String problem, String remedy) {
    return refusals.of(ErrorCode.SCHEMA_MISMATCH, problem, remedy);
  }

  /** An input's metadata speaks of another table, unless it says what its values stand for. */
  private static Metadata keptOf(StructField field) {
    Metadata input = field.metadata();
    MetadataBuilder kept = new MetadataBuilder();
    Stream.of(Names.INTERVAL_AS_TEXT, Names.INPUT_TYPE, Names.MISFITS_OF)
        .filter(input::contains)
        .forEach(key -> kept.putString(key, input.getString(key)));
    if (input.contains(Names.RESCUED) && !field.name().equalsIgnoreCase(Names.RESCUED_DATA)) {
      kept.putString(Names.RESCUED, "kept");
    }
    return kept.build();
  }
}
