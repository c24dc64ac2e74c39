package io.sluice.ingest.read;

import io.sluice.error.ErrorCode;
import io.sluice.error.PipelineException;
import io.sluice.error.Refusals;
import io.sluice.ingest.schema.FileSchemas;
import io.sluice.name.Names;
import io.sluice.spec.FileOptions;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.MapType;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;

/** Types for single columns, such as {@code id BIGINT, buyer.born DATE, lines.element.qty INT}. */
public final class SchemaHints {
  private static final String NAME = "`(?:[^`]|``)+`|[^\\s.`:]+";
  private static final Pattern PART = Pattern.compile(NAME);
  private static final Pattern HINT =
      Pattern.compile("(?s)\\s*((?:%s)(?:\\.(?:%s))*)[\\s:]+(\\S.*)".formatted(NAME, NAME));

  private SchemaHints() {}

  /** A hinted column that the schema lacks is added. */
  public static StructType apply(StructType schema, FileOptions options) {
    StructType hinted = schema;
    for (String hint : split(options.get(FileOptions.HINTS).orElse(""))) {
      Matcher parts = HINT.matcher(hint);
      if (!parts.matches()) {
        throw invalid(hint, "it has no type");
      }
      List<String> path =
          PART.matcher(parts.group(1)).results().map(part -> Names.unquoted(part.group())).toList();
      DataType type;
      try {
        type = FileSources.parseSchema("hinted " + parts.group(2)).fields()[0].dataType();
      } catch (Exception unparsable) {
        throw invalid(hint, Refusals.reason(unparsable));
      }
      hinted = FileSchemas.overlaid(hinted, (StructType) nested(hinted, path, type));
    }
    return hinted;
  }

  /** A type that holds nothing but the hint, along the arrays and maps of the present one. */
  private static DataType nested(DataType present, List<String> path, DataType type) {
    if (path.isEmpty()) {
      return type;
    }
    String name = path.get(0);
    List<String> rest = path.subList(1, path.size());
    if (name.equalsIgnoreCase("element") && !(present instanceof StructType)) {
      DataType element =
          present instanceof ArrayType array ? array.elementType() : DataTypes.NullType;
      return DataTypes.createArrayType(nested(element, rest, type));
    }
    if (present instanceof ArrayType array) {
      return DataTypes.createArrayType(nested(array.elementType(), path, type));
    }
    if (present instanceof MapType map && name.matches("(?i)key|value")) {
      return name.equalsIgnoreCase("key")
          ? DataTypes.createMapType(type, map.valueType())
          : DataTypes.createMapType(map.keyType(), nested(map.valueType(), rest, type));
    }
    Optional<StructField> field =
        present instanceof StructType struct ? FileSchemas.find(struct, name) : Optional.empty();
    return new StructType()
        .add(name, nested(field.map(StructField::dataType).orElse(DataTypes.NullType), rest, type));
  }

  /** At the commas outside brackets and quotes. */
  private static List<String> split(String hints) {
    List<String> parts = new ArrayList<>();
    int depth = 0;
    int start = 0;
    char quote = 0;
    for (int index = 0; index < hints.length(); index++) {
      char current = hints.charAt(index);
      if (quote != 0) {
        quote = current == quote ? 0 : quote;
      } else if ("`'\"".indexOf(current) >= 0) {
        quote = current;
      } else if (current == ',' && depth == 0) {
        parts.add(hints.substring(start, index));
        start = index + 1;
      } else {
        depth += "<(".indexOf(current) >= 0 ? 1 : ">)".indexOf(current) >= 0 ? -1 : 0;
      }
    }
    parts.add(hints.substring(start));
    return parts.stream().filter(part -> !part.isBlank()).toList();
  }

  private static PipelineException invalid(String hint, String reason) {
    return new PipelineException(
        ErrorCode.OPTION_INVALID,
        "The schema hint '%s' cannot be read: %s.".formatted(hint.strip(), reason),
        "Write each as a name and a type, such as `unit price` DECIMAL(9, 2).");
  }
}
