package io.sluice.format.files;

import io.sluice.catalyst.Expressions;
import io.sluice.datafile.NewFile;
import io.sluice.error.ErrorCode;
import io.sluice.error.Refusals;
import io.sluice.name.Names;
import io.sluice.spec.Format;
import io.sluice.spec.TargetSpec;
import io.sluice.spec.WriterOptions;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.UUID;
import org.apache.hadoop.fs.Path;
import org.apache.spark.sql.DataFrameReader;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.types.StructType;

/** Reads a folder of plain files with Spark's own source, and with what its journal knows. */
public final class FolderReader {
  private FolderReader() {}

  /**
   * The options are those of Spark's reader for the target's format, and win over the journal's.
   */
  public static Dataset<Row> read(
      SparkSession session,
      TargetSpec target,
      Map<String, String> options,
      Optional<StructType> schema,
      boolean streaming) {
    FolderTarget folder = new FolderTarget(session, target);
    FolderState state = folder.latest();
    Refusals refusals = Refusals.reading(target.path());
    folder.checkLocation(state, refusals);
    if (!streaming && !folder.place().exists(folder.place().root())) {
      throw refusals.of(
          ErrorCode.TARGET_MISSING,
          "there is no such folder",
          "Check the path, or write the files first.");
    }
    Optional<FolderDefinition> known = Optional.ofNullable(state.definition());
    Map<String, String> all =
        optionsFor(
            target,
            known
                .map(FolderDefinition::dialect)
                .orElse(target.format() == Format.CSV ? Map.of("header", "true") : Map.of()));
    all.putAll(options);
    Optional<StructType> columns = schema.or(() -> known.map(FolderDefinition::columns));
    String path = Names.literalGlob(folder.place().root().toString());
    DataFrameReader batch = session.read().format(target.format().source()).options(all);
    Dataset<Row> rows =
        streaming
            ? session
                .readStream()
                .format(target.format().source())
                .options(all)
                .schema(columns.orElseGet(() -> batch.load(path).schema()))
                .load(path)
            : columns.map(batch::schema).orElse(batch).load(path);
    // Spark moves the partition columns to the end.
    String[] names = columns.map(StructType::fieldNames).orElseGet(rows::columns);
    if (names.length != rows.columns().length || Arrays.equals(names, rows.columns())) {
      return rows;
    }
    return rows.select(Expressions.columns(names));
  }

  /** Reads exactly these files below a root, so faithfully that their rows can be written again. */
  static Dataset<Row> readFiles(
      FolderTarget folder, FolderDefinition definition, Path root, List<String> files) {
    Map<String, String> options = optionsFor(folder.spec(), definition.dialect());
    if (folder.spec().format() == Format.CSV) {
      // By default Spark also reads a quoted empty string as NULL.
      options.putIfAbsent("nullValue", UUID.randomUUID().toString());
    }
    options.put("mode", "FAILFAST");
    options.put("ignoreMissingFiles", "false");
    options.put("ignoreCorruptFiles", "false");
    options.put("basePath", root.toString());
    return folder
        .session()
        .read()
        .format(definition.source())
        .options(options)
        .schema(definition.columns())
        .load(
            files.stream()
                .map(file -> Names.literalGlob(NewFile.resolve(root, file).toString()))
                .toArray(String[]::new));
  }

  /** The columns of files that another writer left, read with a write's own options. */
  static StructType infer(SparkSession session, TargetSpec target) {
    try {
      return session
          .read()
          .format(target.format().source())
          .options(optionsFor(target, target.fileOptions()))
          .load(Names.literalGlob(target.path()))
          .schema();
    } catch (Exception unreadable) { // Scala does not declare SparkException.
      throw target.refusal(
          ErrorCode.TARGET_NOT_FILES,
          "its files cannot be read as %s: %s"
              .formatted(target.format().label(), Refusals.reason(unreadable)),
          "Choose another folder, or overwrite this one.",
          unreadable);
    }
  }

  private static Map<String, String> optionsFor(TargetSpec target, Map<String, String> dialect) {
    Map<String, String> options = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
    if (target.format() == Format.CSV) {
      options.put("multiLine", "true"); // A value may hold a line break.
    }
    options.putAll(dialect);
    // Spark's default parser takes any number of decimals, as files from other writers may have.
    options
        .entrySet()
        .removeIf(
            option ->
                option.getKey().startsWith("timestamp")
                    && option
                        .getValue()
                        .equals(WriterOptions.defaults(target.format()).get(option.getKey())));
    options.putAll(target.readOptions());
    return options;
  }
}
