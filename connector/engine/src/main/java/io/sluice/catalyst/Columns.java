package io.sluice.catalyst;

import io.sluice.error.Suggestions;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.MapType;
import org.apache.spark.sql.types.MetadataBuilder;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;

/** Finding columns and fields by name, which ignores case everywhere. */
public final class Columns {
  public static final String GENERATION = "delta.generationExpression";
  static final String IDENTITY = "delta.identity.start";
  public static final String DEFAULT = "CURRENT_DEFAULT";
  public static final String RAW_TYPE = "__CHAR_VARCHAR_TYPE_STRING";

  private Columns() {}

  public static Optional<StructField> find(StructType schema, String name) {
    return Arrays.stream(schema.fields())
        .filter(field -> field.name().equalsIgnoreCase(name))
        .findFirst();
  }

  public static StructType schemaOf(List<StructField> fields) {
    return new StructType(fields.toArray(StructField[]::new));
  }

  /** The columns of these exact names, in the names' order. */
  public static StructType select(StructType schema, List<String> names) {
    return schemaOf(names.stream().map(schema::apply).toList());
  }

  public static StructType filter(StructType schema, Predicate<StructField> wanted) {
    return schemaOf(Arrays.stream(schema.fields()).filter(wanted).toList());
  }

  public static List<String> names(StructType schema, Predicate<StructField> wanted) {
    return List.of(filter(schema, wanted).fieldNames());
  }

  public static StructType map(StructType schema, UnaryOperator<StructField> change) {
    return schemaOf(Arrays.stream(schema.fields()).map(change).toList());
  }

  public static StructField nullable(String name, DataType type) {
    return DataTypes.createStructField(name, type, true);
  }

  public static StructField withType(StructField field, DataType type) {
    return new StructField(field.name(), type, field.nullable(), field.metadata());
  }

  public static boolean isIdentity(StructField field) {
    return field.metadata().contains(IDENTITY);
  }

  public static boolean isGenerated(StructField field) {
    return field.metadata().contains(GENERATION);
  }

  /** Whether the table, or the write, has a value for a column that the input lacks. */
  public static boolean isComputed(StructField field) {
    return isIdentity(field) || isGenerated(field) || field.metadata().contains(DEFAULT);
  }

  /** The same names, in the same case and order, and the same types. */
  public static boolean sameShape(DataType left, DataType right) {
    return DataType.equalsIgnoreNullability(left, right);
  }

  /** The same for two columns, whose own names count too. */
  public static boolean sameShape(StructField left, StructField right) {
    return left.name().equals(right.name()) && sameShape(left.dataType(), right.dataType());
  }

  public static String path(String parent, String name) {
    String quoted = Expressions.dottedName(List.of(name));
    return parent.isEmpty() ? quoted : parent + "." + quoted;
  }

  /** Every column and nested field, by its path in lower case. */
  public static List<String> fieldPaths(DataType type) {
    if (type instanceof ArrayType array) {
      return fieldPaths(array.elementType());
    }
    if (type instanceof MapType map) {
      return fieldPaths(map.valueType());
    }
    List<String> paths = new ArrayList<>();
    for (StructField field :
        type instanceof StructType struct ? struct.fields() : new StructField[0]) {
      String name = field.name().toLowerCase(Locale.ROOT);
      paths.add(name);
      fieldPaths(field.dataType()).forEach(inner -> paths.add(name + "." + inner));
    }
    return paths;
  }

  public static String suggestion(StructType schema, String name) {
    return Suggestions.nearest(name, List.of(schema.fieldNames()))
        .map("Did you mean '%s'?"::formatted)
        .orElse("Name a column of the table.");
  }

  public static StructField marked(StructField field, String key, String value) {
    return new StructField(
        field.name(),
        field.dataType(),
        field.nullable(),
        new MetadataBuilder().withMetadata(field.metadata()).putString(key, value).build());
  }
}
