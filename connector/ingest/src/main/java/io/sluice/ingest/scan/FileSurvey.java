package io.sluice.ingest.scan;

import io.sluice.catalyst.Serialized;
import io.sluice.catalyst.Sessions;
import io.sluice.error.PipelineException;
import io.sluice.ingest.schema.FileSchemas;
import io.sluice.ingest.schema.InferredType;
import io.sluice.ingest.schema.LandingFolder;
import io.sluice.ingest.schema.TextValues;
import io.sluice.ingest.text.FilePiece;
import io.sluice.interop.Unchecked;
import io.sluice.schema.UntypedFields;
import io.sluice.spec.FileOptions;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileStatus;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.broadcast.Broadcast;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.util.SerializableConfiguration;

/**
 * What files hold, and how they were saved.
 *
 * @param found its columns, with VOID for a field that has had no value
 * @param hasRows known only where the rows were read
 * @param detected sentences for the run's output
 * @param doubts a sentence for each column, by key, that stayed text for want of an option
 */
public record FileSurvey(
    StructType found,
    boolean hasRows,
    List<String> detected,
    Map<String, String> doubts,
    List<TypedFiles.Group> groups) {
  static final int MOST_FILES_ON_DRIVER = 32;
  private static final long MOST_BYTES_ON_DRIVER = 1 << 20;

  /** With STRING for a field that has had no value. */
  public StructType columns() {
    return UntypedFields.asText(found);
  }

  /** Without the doubts about columns whose types are settled. */
  public FileSurvey beyond(StructType settled) {
    Map<String, String> open = new LinkedHashMap<>(doubts);
    open.keySet().removeAll(FileSchemas.keys(List.of(settled.fieldNames())));
    return new FileSurvey(found, hasRows, detected, open, groups);
  }

  /** How to look at a source's files. The expected columns are keys, and help to find a header. */
  public record Surveyor(
      SparkSession session, FileOptions options, Set<String> expected, DataType smallestInteger) {
    public Surveyor expecting(StructType known) {
      return known.isEmpty()
          ? this
          : new Surveyor(
              session, options, FileSchemas.keys(List.of(known.fieldNames())), smallestInteger);
    }

    /** As little as the read needs when the schema is known. */
    public FileSurvey glance(List<FileStatus> files) {
      return TypedFiles.reads(options.format()) ? typed(files) : survey(inspect(files, false));
    }

    public FileSurvey infer(List<FileStatus> files) {
      boolean infersTypes = options.isOn(FileOptions.INFER_TYPES);
      return switch (options.format()) {
        case "csv", "excel" -> survey(inspect(files, infersTypes));
        case "json", "xml" -> survey(inspect(files, true));
        default -> typed(files);
      };
    }

    /** The columns of {@code name=value} folders. */
    public StructType folderColumns(
        LandingFolder landing, List<FileStatus> files, boolean infersTypes) {
      FileOptions plain = new FileOptions("csv", options.only("timezone"));
      TextValues values = new TextValues(plain);
      InferredType inferred = new InferredType("");
      for (FileStatus file : files) {
        Map<String, String> folders = landing.folderValues(file.getPath());
        folders.forEach(
            (name, text) -> inferred.field(name).addText(infersTypes ? text : "", values, ""));
      }
      return inferred.toStruct(plain, smallestInteger);
    }

    private FileSurvey survey(SchemaFindings found) {
      InferredType inferred =
          options.format().equals("xml")
              ? found.inferred.asXml(options.valueTag())
              : found.inferred;
      StructType columns =
          inferred.toStruct(options, options.isTabular() ? smallestInteger : DataTypes.LongType);
      return new FileSurvey(
          columns,
          found.hasRows || found.hasMalformed,
          found.sentences(),
          inferred.doubts(),
          List.of());
    }

    private SchemaFindings inspect(List<FileStatus> files, boolean readsRows) {
      Configuration configuration = Sessions.hadoopConfiguration(session, options.values());
      JavaSparkContext spark = JavaSparkContext.fromSparkContext(session.sparkContext());
      long bytes = readsRows ? files.stream().mapToLong(FileStatus::getLen).sum() : 0;
      long step =
          readsRows && !options.format().equals("excel")
              ? Math.min(128 << 20, Math.max(4 << 20, bytes / spark.defaultParallelism() + 1))
              : Long.MAX_VALUE / 2;
      List<FilePiece> pieces = new ArrayList<>();
      for (FileStatus file : files) {
        for (long start = 0; start < file.getLen(); start += step) {
          pieces.add(new FilePiece(file.getPath(), start, start + step, file.getLen()));
        }
      }
      FileOptions sent = options;
      Set<String> names = Set.copyOf(expected);
      if (pieces.size() <= MOST_FILES_ON_DRIVER && bytes <= MOST_BYTES_ON_DRIVER) {
        return Unchecked.call(() -> inspect(pieces, sent, configuration, names, readsRows));
      }
      Broadcast<SerializableConfiguration> shared =
          spark.broadcast(new SerializableConfiguration(configuration));
      int tasks =
          (int) Math.min(pieces.size(), Math.max(spark.defaultParallelism() * 2L, bytes / step));
      List<byte[]> parts =
          spark
              .parallelize(pieces.stream().map(Serialized::bytesOf).toList(), tasks)
              .mapPartitions(
                  some -> {
                    List<FilePiece> own = new ArrayList<>();
                    some.forEachRemaining(piece -> own.add(Serialized.valueIn(piece)));
                    SchemaFindings found =
                        inspect(own, sent, shared.value().value(), names, readsRows);
                    return List.of(Serialized.bytesOf(found)).iterator();
                  })
              .collect();
      SchemaFindings all = new SchemaFindings(options);
      parts.forEach(part -> all.addAll(Serialized.valueIn(part)));
      return all;
    }

    private static SchemaFindings inspect(
        List<FilePiece> pieces,
        FileOptions options,
        Configuration configuration,
        Set<String> expected,
        boolean readsRows)
        throws IOException {
      SchemaFindings found = new SchemaFindings(options);
      for (FilePiece piece : pieces) {
        try {
          found.inspect(piece, configuration, expected, readsRows);
        } catch (IOException | PipelineException unreadable) {
          boolean isMissing = unreadable instanceof FileNotFoundException;
          if (FilePiece.isUnclear(unreadable)
              || !options.isOn(isMissing ? "ignoremissingfiles" : "ignorecorruptfiles")) {
            throw unreadable;
          }
        }
      }
      return found;
    }

    private FileSurvey typed(List<FileStatus> files) {
      List<TypedFiles.Group> groups = TypedFiles.groups(session, options, files);
      StructType columns =
          groups.stream()
              .map(TypedFiles.Group::schema)
              .reduce(new StructType(), FileSchemas::common);
      return new FileSurvey(columns, !columns.isEmpty(), List.of(), Map.of(), groups);
    }
  }
}
