package io.sluice.run;

import static org.apache.spark.sql.functions.col;
import static org.apache.spark.sql.functions.lit;
import static org.apache.spark.sql.functions.struct;
import static org.apache.spark.sql.functions.to_csv;

import io.sluice.error.ErrorCode;
import io.sluice.error.PipelineException;
import io.sluice.spec.FileSource;
import io.sluice.spec.Names;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;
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
 * Reads CSV files, matching the columns of those with headers by name. Spark alone matches by
 * position, so a file with its columns in another order would put values in the wrong ones.
 */
final class CsvReader {
  private final SparkSession session;
  private final FileSource source;
  private final SourceFiles files;
  private final Map<String, String> options;

  /** Files that share one header, and its names. */
  private record Group(List<String> paths, List<String> columns) {
    boolean has(String column) {
      return columns.stream().anyMatch(column::equalsIgnoreCase);
    }
  }

  CsvReader(SourceFiles files) {
    this.session = files.session();
    this.source = files.source();
    this.files = files;
    this.options = new HashMap<>(source.options());
    // Standard CSV doubles a quote; Spark expects a backslash before it.
    String quote = options.getOrDefault("quote", "\"");
    if (!quote.isEmpty()) {
      options.putIfAbsent("escape", quote);
    }
  }

  Dataset<Row> read(Optional<StructType> declared) {
    CsvFiles csv = new CsvFiles(files);
    Map<String, List<String>> paths = csv.byFirstRecord();
    if (paths.isEmpty()) {
      return session.createDataFrame(List.<Row>of(), declared.orElseThrow(CsvReader::noHeader));
    }
    // Only where it is needed: multiLine cannot split a file, and mistakes mixed line endings.
    options.computeIfAbsent("multiline", unset -> String.valueOf(csv.hasOpenQuote()));
    if (!isSet("header")) {
      return byPosition(paths.keySet(), declared);
    }
    csv.folder().ifPresent(folder -> options.putIfAbsent("basepath", folder));
    List<Group> groups =
        paths.entrySet().stream().map(each -> group(each.getKey(), each.getValue())).toList();
    declared.ifPresent(schema -> requireColumns(schema, groups));
    return union(groups, declared.orElseGet(() -> discoverSchema(groups)));
  }

  private Dataset<Row> byPosition(Set<String> firstRecords, Optional<StructType> declared) {
    if (isSet("multiline")
        && firstRecords.stream().anyMatch(first -> first.startsWith(CsvFiles.BYTE_ORDER_MARK))) {
      throw new PipelineException(
          ErrorCode.SOURCE_FAILED,
          "A multi-line file starts with a byte order mark, which would join its first value.",
          "Remove the mark, or give the file a header.");
    }
    StructType text = columnsOf(firstRecords.iterator().next());
    if (declared.isPresent()) {
      List<String> names = List.of(declared.get().fieldNames());
      // A schema may name a partition column, as long as the files have no place for it.
      if (text.size() > names.stream().filter(name -> !isPartition(name)).count()) {
        refusePartitionsAmong(names);
      }
    }
    StructType schema =
        declared.orElseGet(() -> typed(text, reader().schema(text).csv(source.path())));
    return reader().schema(schema).csv(source.path());
  }

  private Group group(String header, List<String> paths) {
    List<String> names = List.of(columnsOf(header).fieldNames());
    refusePartitionsAmong(names);
    return new Group(paths, Stream.concat(names.stream(), files.partitions().stream()).toList());
  }

  /** From text, because Spark cannot infer from a multi-line file whose path has a '['. */
  private StructType columnsOf(String firstRecord) {
    String text = firstRecord.replaceFirst("^" + CsvFiles.BYTE_ORDER_MARK, "");
    return reader()
        .option("inferSchema", false)
        .csv(session.createDataset(List.of(text), Encoders.STRING()))
        .schema();
  }

  /** Spark takes a partition column out of the schema, and so shifts the values after it. */
  private void refusePartitionsAmong(List<String> columns) {
    for (String name : columns) {
      if (isPartition(name)) {
        throw new PipelineException(
            ErrorCode.SOURCE_FAILED,
            "Column '%s' is both in the files and in their folders' names.".formatted(name),
            "Set reader_kwargs: {recursiveFileLookup: true} to take it from the files.");
      }
    }
  }

  private boolean isPartition(String column) {
    return files.partitions().stream().anyMatch(column::equalsIgnoreCase);
  }

  private boolean isSet(String option) {
    return Boolean.parseBoolean(options.get(option));
  }

  private StructType discoverSchema(List<Group> groups) {
    Set<String> seen = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);
    StructType text = new StructType();
    for (String name : groups.stream().flatMap(group -> group.columns().stream()).toList()) {
      if (seen.add(name)) {
        text = text.add(name, DataTypes.StringType);
      }
    }
    return typed(text, union(groups, text));
  }

  /** The text columns, with the types of their rows if the source asks for those. */
  private StructType typed(StructType text, Dataset<Row> rows) {
    if (!isSet("inferschema")) {
      return text;
    }
    StructField[] inferred = inferTogether(rows);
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
