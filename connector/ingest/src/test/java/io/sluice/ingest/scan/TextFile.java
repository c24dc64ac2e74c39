package io.sluice.ingest.scan;

import io.sluice.ingest.csv.CsvRows;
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
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.commons.lang3.StringUtils;
import org.apache.hadoop.conf.Configuration;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructType;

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
    FilePiece piece = piece(start, end);
    StructType schema =
        options
            .get(FileOptions.RESCUED_COLUMN)
            .map(name -> columns.add(name, DataTypes.StringType))
            .orElse(columns);
    FileScan scan = new FileScan(options, schema, new LandingFolder(piece.file()));
    RescuedData misfits = new RescuedData(scan, piece.file(), HADOOP);
    boolean[] isNeeded = new boolean[schema.size()];
    Arrays.fill(isNeeded, true);
    List<String> rows = new ArrayList<>();
    try (RowReader reader =
        switch (options.format()) {
          case "csv" -> new CsvRows(scan, isNeeded, piece, HADOOP, misfits);
          case "text" -> new TextRows(options, piece, HADOOP);
          default -> new JsonRows(scan, isNeeded, piece, HADOOP, misfits);
        }) {
      while (reader.next(new Object[schema.size()])) {
        rows.add(Objects.toString(misfits.rescued(), ""));
      }
    } catch (CharacterCodingException undecodable) {
      throw SavedText.wrongEncoding(piece.file());
    }
    return rows;
  }

  List<String> read() throws IOException {
    return read(infer(), 0, Files.size(file));
  }

  private FilePiece piece(long start, long end) throws IOException {
    return new FilePiece(new org.apache.hadoop.fs.Path(file.toUri()), start, end, Files.size(file));
  }
}
