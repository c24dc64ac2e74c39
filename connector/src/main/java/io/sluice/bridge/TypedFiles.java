package io.sluice.bridge;

import java.io.IOException;
import java.util.HashSet;
import org.apache.spark.sql.types.DataTypes;
import io.sluice.spec.Names;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.hadoop.fs.Path;

import io.sluice.spec.ColumnNames;
import io.sluice.spec.FileOptions;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileStatus;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.execution.datasources.DataSource;
import org.apache.spark.sql.execution.datasources.FileFormat;
import org.apache.spark.sql.execution.datasources.PartitionedFile;
import org.apache.spark.sql.execution.datasources.v2.FileDataSourceV2;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import scala.Function1;

/**
 * Files that Spark's own formats read. Each is read with a schema that fits it, and only then are
 * its rows fitted to the source's.
 */
public final class TypedFiles implements Serializable {
  private static final long serialVersionUID = 1L;

  /** Where Spark's XML parser puts a record that it cannot read. */
  static final String CORRUPT = "_corrupt_record";

  /** Spark refuses to read that column alone, so it is given this one, which no element can fill. */
  static final String FILLER = "no element";

  /** Files that one schema reads without loss. */
  public record Group(List<FileStatus> files, StructType schema) {}

  private record Opener(
      StructType schema, Function1<PartitionedFile, scala.collection.Iterator<InternalRow>> rows)
      implements Serializable {}

  private final HashMap<String, Opener> byFile = new HashMap<>();

  private TypedFiles() {}

  static boolean reads(String format) {
    return !List.of("csv", "json", "text").contains(format);
  }

  /** Empty files have no schema, and are in no group. */
  static List<Group> groups(SparkSession session, FileOptions options, List<FileStatus> files) {
    FileFormat format = lookUp(session, options.format());
    List<FileStatus> filled = files.stream().filter(file -> file.getLen() > 0).toList();
    Map<StructType, List<FileStatus>> bySchema = new LinkedHashMap<>();
    // Avro looks at one file only, however many it is given.
    for (List<FileStatus> some :
        options.format().equals("avro")
            ? filled.stream().map(List::of).toList()
            : List.of(filled)) {
      sort(session, format, options, some, bySchema);
    }
    return bySchema.entrySet().stream()
        .map(each -> new Group(each.getValue(), each.getKey()))
        .toList();
  }

  /** One job if the files' types agree; halves them until they do. */
  private static void sort(
      SparkSession session,
      FileFormat format,
      FileOptions options,
      List<FileStatus> files,
      Map<StructType, List<FileStatus>> bySchema) {
    if (files.isEmpty()) {
      return;
    }
    try {
      Scala.optional(format.inferSchema(session, Scala.map(settings(options)), Scala.seq(forInference(options, files))))
          .ifPresent(
              schema ->
                  bySchema
                      .computeIfAbsent(schema.asNullable(), first -> new ArrayList<>())
                      .addAll(files));
    } catch (Exception failure) {
      boolean typesDiffer =
          ExceptionUtils.getThrowableList(failure).stream()
              .anyMatch(cause -> String.valueOf(cause.getMessage()).contains("CANNOT_MERGE"));
      if (files.size() == 1 || !typesDiffer) {
        throw failure;
      }
      sort(session, format, options, files.subList(0, files.size() / 2), bySchema);
      sort(session, format, options, files.subList(files.size() / 2, files.size()), bySchema);
    }
  }

  /** Spark takes the paths of whole XML files for patterns when it infers their schema. */
  private static List<FileStatus> forInference(FileOptions options, List<FileStatus> files) {
    if (!options.format().equals("xml") || options.isOff("multiline")) {
      return files;
    }
    return files.stream()
        .map(file -> new FileStatus(file.getLen(), false, 0, 0, file.getModificationTime(), new Path(Names.literalGlob(file.getPath().toString()))))
        .toList();
  }

  /** XML is read as text, so that its values are typed as strictly as those of CSV. */
  static Map<String, String> settings(FileOptions options) {
    Map<String, String> settings = new HashMap<>(options.values());
    settings.putIfAbsent("mergeschema", "true");
    settings.put(FileFormat.OPTION_RETURNING_BATCH(), "false");
    settings.remove("mode");
    if (options.format().equals("xml")) {
      settings.putAll(Map.of("inferschema", "false", "columnnameofcorruptrecord", CORRUPT));
    }
    return settings;
  }

  private static FileFormat lookUp(SparkSession session, String name) {
    return (FileFormat)
        Reflective.unwrapped(
            () -> {
              Object source =
                  DataSource.lookupDataSource(name, Sessions.classic(session).sessionState().conf())
                      .getConstructor()
                      .newInstance();
              return source instanceof FileDataSourceV2 newer
                  ? newer.fallbackFileFormat().getConstructor().newInstance()
                  : source;
            });
  }

  static TypedFiles prepare(
      SparkSession session,
      FileScan scan,
      boolean[] isNeeded,
      List<Group> groups,
      Configuration configuration) {
    TypedFiles typed = new TypedFiles();
    Map<String, Integer> positions = scan.positions();
    for (Group group : groups) {
      StructType read =
          new StructType(
              Arrays.stream(group.schema().fields())
                  .filter(
                      field -> {
                        Integer position = positions.get(ColumnNames.key(field.name()));
                        return position == null || isNeeded[position];
                      })
                  .toArray(StructField[]::new));
      if (read.size() == 1 && read.fieldNames()[0].equals(CORRUPT)) {
        read = read.add(FILLER, DataTypes.StringType);
      }
      Opener opener =
          new Opener(
              read,
              lookUp(session, scan.options().format())
                  .buildReaderWithPartitionValues(
                      session,
                      group.schema(),
                      new StructType(),
                      read,
                      Scala.seq(List.of()),
                      Scala.map(settings(scan.options())),
                      new Configuration(configuration)));
      group.files().forEach(file -> typed.byFile.put(file.getPath().toString(), opener));
    }
    return typed;
  }

  RowReader open(FileScan scan, boolean[] isNeeded, PartitionedFile file, Configuration configuration, Misfits misfits) throws IOException {
    Opener opener = byFile.get(file.toPath().toString());
    if (opener == null) {
      throw FilePiece.unreadable(
          file.toPath(),
          "its columns could not be read as " + scan.options().format(),
          "Remove it, or leave it out with pathGlobFilter.");
    }
    scala.collection.Iterator<InternalRow> rows = opener.rows().apply(file);
    if (scan.options().format().equals("xml") && !rows.hasNext()) {
      checkRowTag(new SavedText(file.toPath(), configuration, scan.options(), new HashSet<>()), scan.options().get("rowtag").orElseThrow());
    }
    return new TypedRows(scan, isNeeded, opener.schema(), rows, misfits);
  }

  /** A file may well have no rows, but not for want of a prefix or a capital letter. */
  private static void checkRowTag(SavedText text, String tag) {
    Matcher element =
        Pattern.compile("(?i)<((?:[\\w.-]+:)?%s)[\\s/>]".formatted(Pattern.quote(tag.replaceFirst(".*:", ""))))
            .matcher(text.head());
    if (element.find() && !element.group(1).equals(tag)) {
      throw text.unreadable(
          "its rows are named '%s', but rowTag is '%s'".formatted(element.group(1), tag),
          "Read it with a source of its own, and leave it out here with pathGlobFilter.");
    }
  }
}
