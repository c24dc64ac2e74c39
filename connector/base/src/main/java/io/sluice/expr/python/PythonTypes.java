package io.sluice.expr.python;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** The data types of Narwhals, Polars and PySpark as SQL. */
final class PythonTypes {
  private static final Pattern MODULE = Pattern.compile("^(nw\\.dtypes|nw|pl|T)\\.");
  private static final Pattern DDL =
      Pattern.compile("([\\w\\s<>,:]++|\\([\\d\\s,]++\\)|`[^`\\p{Cntrl}]++`)++");

  private PythonTypes() {}

  /** The function is CAST or TRY_CAST. */
  static ColumnSql cast(ColumnSql value, Python type, String function) {
    String target = sql(type);
    String format = "%s(%s AS %s)";
    if (target.equals("TIMESTAMP_NTZ") && value.api() != ColumnSql.Api.SPARK) {
      // Spark has no such cast for a whole number, which Polars reads as time since 1970.
      // Both branches must fit any type, hence the casts through text.
      format =
          "IF(typeof(%2$s) LIKE '%%int', timestampadd("
              + sinceEpoch(type)
              + ", TIMESTAMP_NTZ '1970-01-01'), %1$s(CAST(%2$s AS STRING) AS %3$s))";
    }
    ColumnSql cast =
        ColumnSql.of(
            format.formatted(function, value.marked(), target), value.api(), List.of(value));
    cast = value.name().map(cast::named).orElse(cast);
    return target.equalsIgnoreCase("string") ? cast.asText() : cast;
  }

  private static String sinceEpoch(Python type) {
    String count = "CAST(CAST(%2$s AS STRING) AS BIGINT)";
    Optional<Python> unit =
        type instanceof Python.Call call
            ? new Arguments("Datetime", call).optional("time_unit")
            : Optional.empty();
    return switch (unit.map(Arguments::text).orElse("us")) {
      case "ms" -> "MILLISECOND, " + count;
      case "ns" -> "MICROSECOND, " + count + " DIV 1000";
      default -> "MICROSECOND, " + count;
    };
  }

  static String sql(Python type) {
    if (type instanceof Python.Text ddl) {
      if (ddl.value().isBlank() || !DDL.matcher(ddl.value()).matches()) {
        throw new Python.Refusal("'%s' is not a type", ddl.value());
      }
      return ddl.value();
    }
    Python.Call call =
        type instanceof Python.Call given ? given : new Python.Call(type, List.of(), Map.of());
    String path = ColumnTranslator.path(call.function());
    Arguments arguments = new Arguments(path, call);
    return arguments.finish(named(MODULE.matcher(path).replaceFirst(""), arguments));
  }

  /** An unsigned type becomes the next one that holds all its values. */
  private static String named(String name, Arguments arguments) {
    return switch (name) {
      case "String", "Utf8", "Categorical", "StringType", "str" -> "STRING";
      case "Boolean", "BooleanType", "bool" -> "BOOLEAN";
      case "Int8", "ByteType" -> "TINYINT";
      case "Int16", "UInt8", "ShortType" -> "SMALLINT";
      case "Int32", "UInt16", "IntegerType" -> "INT";
      case "Int64", "UInt32", "LongType", "int" -> "BIGINT";
      case "UInt64" -> "DECIMAL(20, 0)";
      case "Float32", "FloatType" -> "FLOAT";
      case "Float64", "DoubleType", "float" -> "DOUBLE";
      case "Binary", "BinaryType" -> "BINARY";
      case "Date", "DateType" -> "DATE";
      case "TimestampType" -> "TIMESTAMP";
      case "TimestampNTZType" -> "TIMESTAMP_NTZ";
      case "Datetime" -> {
        arguments.optional("time_unit").ifPresent(unit -> Arguments.choice(unit, "us", "ns", "ms"));
        yield arguments.optional("time_zone").map(Arguments::text).isPresent()
            ? "TIMESTAMP"
            : "TIMESTAMP_NTZ";
      }
      case "Decimal", "DecimalType" ->
          "DECIMAL(%d, %d)"
              .formatted(
                  arguments.optionalCount("precision", name.equals("Decimal") ? 38 : 10),
                  arguments.optionalCount("scale", 0));
      case "List" -> "ARRAY<%s>".formatted(sql(arguments.required("inner")));
      case "ArrayType" -> "ARRAY<%s>".formatted(sql(arguments.required("elementType")));
      case "MapType" ->
          "MAP<%s, %s>"
              .formatted(sql(arguments.required("keyType")), sql(arguments.required("valueType")));
      case "Struct" ->
          Arguments.entries(arguments.required("fields")).entrySet().stream()
              .map(field -> ColumnSql.identifier(field.getKey()) + ": " + sql(field.getValue()))
              .collect(Collectors.joining(", ", "STRUCT<", ">"));
      default ->
          throw new Python.Refusal("'%s' is not a type that Spark has", arguments.function());
    };
  }
}
