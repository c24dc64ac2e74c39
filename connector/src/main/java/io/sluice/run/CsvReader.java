package io.sluice.run;

import static org.apache.spark.sql.functions.col;
import static org.apache.spark.sql.functions.lit;
import static org.apache.spark.sql.functions.struct;
import static org.apache.spark.sql.functions.to_csv;

import io.sluice.error.ErrorCode;
import io.sluice.error.PipelineException;
import io.sluice.spec.Names;
import io.sluice.spec.SourceSpec;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.DataFrameReader;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Encoders;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;

/**
 * Reads CSV files with headers, matching their columns by name. Spark alone matches by position, so
 * a file with its columns in another order would put values in the wrong ones.
 */
final class CsvReader {
  private final SparkSession session;
  private final SourceSpec.Stored source;
  private final Map<String, String> options;

  /** Files that share one header, and its names. */
  private record Group(List<String> paths, List<String> columns) {
    boolean has(String column) {
      return columns.stream().anyMatch(column::equalsIgnoreCase);
    }
  }

  CsvReader(SparkSession session, SourceSpec.Stored source) {
    this.session = session;
    this.source = source;
    this.options = new HashMap<>(source.options());
  }

  Dataset<Row> read(Optional<StructType> declared) {
    CsvFiles files = new CsvFiles(session, source);
    List<List<String>> paths = files.byHeader();
    if (paths.isEmpty()) {
      return session.createDataFrame(List.<Row>of(), declared.orElseThrow(CsvReader::noHeader));
    }
    files.folder().ifPresent(folder -> options.putIfAbsent("basepath", folder));
    List<Group> groups = paths.stream().map(this::group).toList();
    declared.ifPresent(schema -> requireColumns(schema, groups));
    return union(groups, declared.orElseGet(() -> discoverSchema(groups)));
  }

  private Group group(List<String> paths) {
    String[] names = reader().option("inferSchema", false).csv(paths.get(0)).columns();
    // With multiLine, Spark takes the mark, and so any quotes after it, for part of the first name.
    String withMark = "(?s)^" + CsvFiles.BYTE_ORDER_MARK + "(?:\"(.*)\"|(.*))$";
    return new Group(
        paths, Arrays.stream(names).map(name -> name.replaceFirst(withMark, "$1$2")).toList());
  }

  private StructType discoverSchema(List<Group> groups) {
    Set<String> seen = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);
    StructType text = new StructType();
    for (String name : groups.stream().flatMap(group -> group.columns().stream()).toList()) {
      if (seen.add(name)) {
        text = text.add(name, DataTypes.StringType);
      }
    }
    if (!Boolean.parseBoolean(options.get("inferschema"))) {
      return text;
    }
    StructField[] inferred =
        groups.size() == 1
            ? reader().csv(groups.get(0).paths().toArray(String[]::new)).schema().fields()
            : inferTogether(union(groups, text));
    StructField[] fields = text.fields().clone();
    for (int index = 0; index < Math.min(fields.length, inferred.length); index++) {
      fields[index] =
          DataTypes.createStructField(fields[index].name(), inferred[index].dataType(), true);
    }
    return new StructType(fields);
  }

  /**
   * Types inferred group by group could disagree, so the aligned rows are shown to Spark as one.
   */
  private StructField[] inferTogether(Dataset<Row> text) {
    Map<String, String> verbatim = new HashMap<>(options);
    verbatim.put("ignoreleadingwhitespace", "false");
    verbatim.put("ignoretrailingwhitespace", "false");
    verbatim.put("header", "false");
    Dataset<String> lines = text.select(to_csv(struct("*"), verbatim)).as(Encoders.STRING());
    return reader().option("header", false).csv(lines).schema().fields();
  }

  private Dataset<Row> union(List<Group> groups, StructType schema) {
    return groups.stream()
        .map(group -> aligned(group, schema))
        .reduce(Dataset::union)
        .orElseThrow();
  }

  private Dataset<Row> aligned(Group group, StructType schema) {
    StructType inFileOrder = new StructType();
    for (String name : group.columns()) {
      inFileOrder = inFileOrder.add(name, typeOf(name, schema));
    }
    Column[] columns =
        Arrays.stream(schema.fields())
            .map(
                field ->
                    (group.has(field.name())
                            ? col(Names.quoted(field.name()))
                            : lit(null).cast(field.dataType()))
                        .alias(field.name()))
            .toArray(Column[]::new);
    return reader().schema(inFileOrder).csv(group.paths().toArray(String[]::new)).select(columns);
  }

  private DataFrameReader reader() {
    return session.read().options(options);
  }

  private static DataType typeOf(String column, StructType schema) {
    return Arrays.stream(schema.fields())
        .filter(field -> field.name().equalsIgnoreCase(column))
        .map(StructField::dataType)
        .findFirst()
        .orElse(DataTypes.StringType);
  }

  /** A column that no file has is a mistake in the schema, not a column of NULLs. */
  private static void requireColumns(StructType schema, List<Group> groups) {
    for (String name : schema.fieldNames()) {
      if (groups.stream().noneMatch(group -> group.has(name))) {
        throw new PipelineException(
            ErrorCode.SOURCE_FAILED,
            "The schema has column '%s', but no file's header does.".formatted(name),
            "Use the header's names (%s), and change them with 'renames'."
                .formatted(String.join(", ", groups.get(0).columns())));
      }
    }
  }

  private static PipelineException noHeader() {
    return new PipelineException(
        ErrorCode.SOURCE_FAILED,
        "The source has no file with a header, so its columns are unknown.",
        "Check its path, or give it a schema to read it as empty.");
  }
}
