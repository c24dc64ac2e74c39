package io.sluice.ingest.schema;

import com.fasterxml.jackson.core.io.JsonStringEncoder;
import io.sluice.ingest.text.FilePiece;
import io.sluice.ingest.text.TextLines;
import io.sluice.rescue.Gap;
import io.sluice.rescue.RescuedColumn;
import io.sluice.spec.FileOptions;
import io.sluice.spec.FileOptions.Evolution;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.StringJoiner;
import java.util.stream.IntStream;
import org.apache.hadoop.conf.Configuration;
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
  private static final int MOST_KEYS = 10_000;

  private final FileScan scan;
  private final FilePiece piece;
  private final Configuration configuration;
  private final boolean[] isNeeded;
  private final boolean losesRescued;
  private final boolean rescues;
  private final boolean isLenient;
  private final boolean dropsRows;
  private final boolean keepsUnknown;
  private final Set<String> announced = new HashSet<>();
  private final Map<String, String> rescued = new LinkedHashMap<>();
  private final Map<String, Integer> copies = new HashMap<>();
  private final WantedTypes wantedTypes;
  private final List<String> rescuedKeys = new ArrayList<>();
  private final Map<String, Optional<Gap>> gaps = new HashMap<>();
  private final RescueTally tally = new RescueTally();
  private TextLines.@Nullable Line line;
  private boolean isDropped;
  private boolean isUnparsable;

  /** For a read of all columns. */
  public RescuedData(FileScan scan, FilePiece piece, Configuration configuration) {
    this(ScanColumns.all(scan), piece, configuration);
  }

  public RescuedData(ScanColumns columns, FilePiece piece, Configuration configuration) {
    FileScan scan = columns.scan();
    FileOptions options = scan.options();
    this.scan = scan;
    this.piece = piece;
    this.configuration = configuration;
    wantedTypes = new WantedTypes(scan, piece, configuration);
    isNeeded = columns.needed();
    losesRescued = columns.losesRescued();
    rescues = scan.rescuedPosition() >= 0 && !losesRescued && !options.is("mode", "failfast");
    dropsRows = options.is("mode", "dropmalformed");
    isLenient = dropsRows || options.is("mode", "permissive");
    keepsUnknown =
        losesRescued
            ? options.evolution() != Evolution.NONE && options.evolution() != Evolution.RESCUE
            : scan.rescuedPosition() >= 0 || options.evolution() != Evolution.NONE;
  }

  /** Starts a row. */
  public void at(TextLines.@Nullable Line start) {
    line = start;
    isDropped = false;
    isUnparsable = false;
    rescued.clear();
    rescuedKeys.clear();
    copies.clear();
  }

  public WantedTypes wantedTypes() {
    return wantedTypes;
  }

  /** Ends a row. Until then it may turn out that the record cannot be parsed. */
  public void count() {
    if (isUnparsable) {
      tally.addUnparsable();
      return;
    }
    for (String key : rescuedKeys) {
      gapOf(key).ifPresentOrElse(gap -> tally.addValue(gap.name()), () -> tally.addUnknown(key));
    }
  }

  public RescueTally tally() {
    return tally;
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
    String path = piece.file().toUri().toString().replaceFirst("^file:///", "file:/");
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
          piece.file(),
          "it has the new column '%s', and schemaEvolutionMode is failOnNewColumns"
              .formatted(column),
          "Add the column to the schema or to schemaHints, or remove the file.");
    }
    if (evolution == Evolution.ADDNEWCOLUMNS) {
      scan.landing().stopToWiden(piece, column, configuration);
    }
    announced.add(column);
  }

  public void unknown(String column, String json) {
    if (scan.rescuedPosition() >= 0 && !losesRescued) {
      rescue(column, json);
    } else if (keepsUnknown && (!losesRescued || needsEveryColumn())) {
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
    isUnparsable = true;
    homeless(RescuedColumn.CORRUPT_RECORD, json(text), problem, remedy);
  }

  /**
   * The JSON record {@code null}, which follows a delete in a change feed. It has no value to lose.
   */
  public void tombstone(String problem) {
    if (scan.options().get("mode").isPresent()) {
      malformed("null", problem, "Correct it");
    } else {
      isUnparsable = true;
      isDropped = true;
    }
  }

  /** The problem and the remedy are clauses with no full stop. */
  public void homeless(String column, String json, String problem, String remedy) {
    if (!isUnparsable && isUnused(column)) {
      return;
    }
    if (rescues && !(dropsRows && isUnparsable)) {
      rescue(column, json);
    } else if (isLenient) {
      isDropped = dropsRows;
    } else {
      throw FilePiece.unreadable(
          piece.file(),
          "%s %s: %s".formatted(line == null ? "a record" : line.place(), problem, shortened(json)),
          remedy + "." + howToKeep());
    }
  }

  private String howToKeep() {
    if (losesRescued) {
      return " " + RescuedColumn.howToKeep(scan.schema().fieldNames()[scan.rescuedPosition()]);
    }
    return scan.rescuedPosition() >= 0
        ? ""
        : " To keep such rows, set the option rescuedDataColumn.";
  }

  private boolean isUnused(String key) {
    return gapOf(key)
        .map(gap -> !isNeeded[scan.schema().fieldIndex(gap.path().get(0))])
        .orElse(false);
  }

  /** Only such a query can be one that would have taken a further column. */
  private boolean needsEveryColumn() {
    return IntStream.range(0, scan.rescuedPosition()).allMatch(position -> isNeeded[position]);
  }

  private Optional<Gap> gapOf(String key) {
    if (gaps.size() > MOST_KEYS) {
      gaps.clear();
    }
    return gaps.computeIfAbsent(key, absent -> Optional.ofNullable(Gap.of(key, scan.schema())));
  }

  private void rescue(String column, String json) {
    rescuedKeys.add(column);
    String key = column;
    while (key.equals(RescuedColumn.FILE_PATH)
        || key.equals(RescuedColumn.AFFECTED)
        || rescued.putIfAbsent(key, json) != null) {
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
