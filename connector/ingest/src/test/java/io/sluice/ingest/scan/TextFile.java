package io.sluice.ingest.scan;

import io.sluice.ingest.schema.FileScan;
import io.sluice.ingest.schema.InferredType;
import io.sluice.ingest.schema.LandingFolder;
import io.sluice.ingest.schema.RescuedData;
import io.sluice.ingest.schema.RowReader;
import io.sluice.ingest.schema.TextRows;
import io.sluice.ingest.text.FilePiece;
import io.sluice.ingest.text.SavedText;
import io.sluice.spec.FileOptions;
import java.io.IOException;
import java.nio.charset.CharacterCodingException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.time.LocalDate;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.BiFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.commons.lang3.StringUtils;
import org.apache.hadoop.conf.Configuration;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.DateType;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.types.TimestampType;

/** Infers and reads one text file as tasks would, without Spark. */
record TextFile(Path file, FileOptions options) {
  private static final Configuration HADOOP = new Configuration();

  /** Options are written as {@code key=value}, with spaces between them. */
  static TextFile of(Path file, String format, String options) {
    Map<String, String> values =
        new HashMap<>(Map.of("header", "true", FileOptions.INFER_TYPES, "true"));
    Stream.of(StringUtils.split(options))
        .map(pair -> pair.split("=", 2))
        .forEach(pair -> values.put(pair[0], pair[1]));
    return new TextFile(file, new FileOptions(format, values));
  }

  StructType infer() throws IOException {
    if (options.format().equals("text")) {
      return new StructType().add("value", DataTypes.StringType);
    }
    SchemaFindings found = new SchemaFindings(options);
    found.inspect(piece(0, Files.size(file)), HADOOP, Set.of(), true);
    InferredType shape =
        options.format().equals("xml") ? found.inferred.asXml(options.valueTag()) : found.inferred;
    shape.doubts();
    return shape.toStruct(options, DataTypes.IntegerType);
  }

  /** For each row, what was rescued from it. */
  List<String> read(StructType columns, long start, long end) throws IOException {
    return read(columns, start, end, (values, rescued) -> rescued);
  }

  List<String> read() throws IOException {
    return read(infer(), 0, Files.size(file));
  }

  /** For each row its values, and then what was rescued, without the file's path. */
  List<String> rows(StructType columns, long start, long end) throws IOException {
    return read(
        columns,
        start,
        end,
        (values, rescued) ->
            IntStream.range(0, columns.size())
                    .mapToObj(index -> shown(values[index], columns.fields()[index].dataType()))
                    .collect(Collectors.joining("|"))
                + rescued.replaceFirst(",\"_file_path\".*", "}"));
  }

  List<String> rows(String columns) throws IOException {
    return rows(StructType.fromDDL(columns), 0, Files.size(file));
  }

  List<String> rows() throws IOException {
    return rows(infer(), 0, Files.size(file));
  }

  private static String shown(Object value, DataType type) {
    if (value instanceof Integer day && type instanceof DateType) {
      return LocalDate.ofEpochDay(day).toString();
    }
    return value instanceof Long micros && type instanceof TimestampType
        ? Instant.EPOCH.plus(micros, ChronoUnit.MICROS).toString()
        : String.valueOf(value);
  }

  private List<String> read(
      StructType columns, long start, long end, BiFunction<Object[], String, String> shown)
      throws IOException {
    FilePiece piece = piece(start, end);
    StructType schema =
        options
            .get(FileOptions.RESCUED_COLUMN)
            .map(name -> columns.add(name, DataTypes.StringType))
            .orElse(columns);
    FileScan scan = new FileScan(options, schema, new LandingFolder(piece.file()));
    RescuedData misfits = new RescuedData(scan, piece, HADOOP);
    boolean[] isNeeded = new boolean[schema.size()];
    Arrays.fill(isNeeded, true);
    List<String> rows = new ArrayList<>();
    try (RowReader reader =
        switch (options.format()) {
          case "csv", "excel" -> TabularFiles.rows(scan, isNeeded, piece, HADOOP, misfits);
          case "text" -> new TextRows(options, piece, HADOOP);
          default -> new JsonRows(scan, isNeeded, piece, HADOOP, misfits);
        }) {
      for (Object[] values = new Object[schema.size()];
          reader.next(values);
          Arrays.fill(values, null)) {
        rows.add(shown.apply(values, Objects.toString(misfits.rescued(), "")));
      }
    } catch (CharacterCodingException undecodable) {
      throw SavedText.wrongEncoding(piece.file());
    }
    return rows;
  }

  private FilePiece piece(long start, long end) throws IOException {
    return new FilePiece(new org.apache.hadoop.fs.Path(file.toUri()), start, end, Files.size(file));
  }
}
