package io.sluice.ingest.schema;

import com.fasterxml.jackson.core.io.JsonStringEncoder;
import io.sluice.ingest.text.FilePiece;
import io.sluice.ingest.text.TextLines;
import io.sluice.spec.FileOptions;
import io.sluice.spec.FileOptions.Evolution;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Set;
import java.util.StringJoiner;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DateType;
import org.apache.spark.sql.types.NumericType;
import org.apache.spark.sql.types.TimestampNTZType;
import org.apache.spark.sql.types.TimestampType;
import org.apache.spark.unsafe.types.UTF8String;
import org.jspecify.annotations.Nullable;

/** Takes what does not fit a row of one file, and rescues it or stops the read. */
public final class RescuedData {
  private static final int LONGEST_SHOWN = 120;

  private final FileScan scan;
  private final Path file;
  private final Configuration configuration;
  private final boolean rescues;
  private final boolean isLenient;
  private final boolean dropsRows;
  private final boolean keepsUnknown;
  private final Set<String> announced = new HashSet<>();
  private final Map<String, String> rescued = new LinkedHashMap<>();
  private final Map<String, Integer> copies = new HashMap<>();
  private final WantedTypes wantedTypes;
  private TextLines.@Nullable Line line;
  private boolean isDropped;

  public RescuedData(FileScan scan, Path file, Configuration configuration) {
    FileOptions options = scan.options();
    this.scan = scan;
    this.file = file;
    this.configuration = configuration;
    wantedTypes = new WantedTypes(scan, file, configuration);
    rescues = scan.rescuedPosition() >= 0 && !options.is("mode", "failfast");
    dropsRows = options.is("mode", "dropmalformed");
    isLenient = dropsRows || options.is("mode", "permissive");
    keepsUnknown = scan.rescuedPosition() >= 0 || options.evolution() != Evolution.NONE;
  }

  /** Starts a row. */
  public void at(TextLines.@Nullable Line start) {
    line = start;
    isDropped = false;
    rescued.clear();
    copies.clear();
  }

  public WantedTypes wantedTypes() {
    return wantedTypes;
  }

  public boolean isDropped() {
    return isDropped;
  }

  /** If not, the declared schema is a choice of columns, and the others are not even parsed. */
  public boolean keepsUnknown() {
    return keepsUnknown;
  }

  /** The row's rescued values as one JSON object. */
  public @Nullable UTF8String rescued() {
    if (rescued.isEmpty()) {
      return null;
    }
    StringJoiner object = new StringJoiner(",", "{", "}");
    rescued.forEach((column, value) -> object.add(json(column) + ":" + value));
    String path = file.toUri().toString().replaceFirst("^file:///", "file:/");
    object.add("\"_file_path\":" + json(FolderMoves.withoutPassword(path)));
    return UTF8String.fromString(object.toString());
  }

  /** A column that the schema lacks, with or without values. */
  public void newColumn(String column) {
    if (!announced.isEmpty() && announced.contains(column)) {
      return;
    }
    Evolution evolution = scan.options().evolution();
    if (evolution == Evolution.FAILONNEWCOLUMNS) {
      throw FilePiece.unreadable(
          file,
          "it has the new column '%s', and schemaEvolutionMode is failOnNewColumns"
              .formatted(column),
          "Add the column to the schema or to schemaHints, or remove the file.");
    }
    if (evolution == Evolution.ADDNEWCOLUMNS) {
      scan.landing().stopToWiden(file, column, configuration);
    }
    announced.add(column);
  }

  public void unknown(String column, String json) {
    if (scan.rescuedPosition() >= 0) {
      rescue(column, json);
    } else if (keepsUnknown) {
      homeless(
          column,
          json,
          "has the column '%s', which the schema lacks".formatted(column),
          "Add it to schemaHints");
    }
  }

  /** The value of a column that the schema spells in another case, under readerCaseSensitive. */
  public void otherCase(String column, String json) {
    homeless(
        column,
        json,
        "has the column '%s', whose case differs from the schema's".formatted(column),
        "Correct the name, or set readerCaseSensitive to false");
  }

  public void value(String column, String json, DataType type) {
    if (wantedTypes.takes(column, json, type)) {
      return;
    }
    String option =
        type instanceof NumericType
            ? "set decimalSeparator, thousandsSeparator or nullValue"
            : type instanceof DateType
                ? "set dateFormat"
                : type instanceof TimestampType
                    ? "set timestampFormat"
                    : type instanceof TimestampNTZType
                        ? "set timestampNTZFormat"
                        : "correct the value";
    homeless(
        column,
        json,
        "has a value in column '%s' that is no %s".formatted(column, type.sql()),
        "Change the column's type, or " + option);
  }

  /** A record that cannot be taken apart. Whatever was rescued from it is in its text too. */
  public void malformed(String text, String problem, String remedy) {
    rescued.clear();
    homeless("_corrupt_record", json(text), problem, remedy);
  }

  /** The problem and the remedy are clauses with no full stop. */
  public void homeless(String column, String json, String problem, String remedy) {
    if (rescues && !(dropsRows && column.equals("_corrupt_record"))) {
      rescue(column, json);
    } else if (isLenient) {
      isDropped = dropsRows;
    } else {
      throw FilePiece.unreadable(
          file,
          "%s %s: %s".formatted(line == null ? "a record" : line.place(), problem, shortened(json)),
          remedy
              + (scan.rescuedPosition() >= 0
                  ? "."
                  : ". To keep such rows, set rescuedDataColumn in reader_kwargs."));
    }
  }

  private void rescue(String column, String json) {
    String key = column;
    while (key.equals("_file_path") || rescued.putIfAbsent(key, json) != null) {
      key = column + "_" + (copies.merge(column, 1, Integer::sum) + 1);
    }
  }

  public static String json(String text) {
    return '"' + new String(JsonStringEncoder.getInstance().quoteAsString(text)) + '"';
  }

  public static String shortened(String text) {
    return text.length() > LONGEST_SHOWN ? text.substring(0, LONGEST_SHOWN) + "..." : text;
  }
}
