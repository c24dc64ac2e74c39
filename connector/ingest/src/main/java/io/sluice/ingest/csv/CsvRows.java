package io.sluice.ingest.csv;

import io.sluice.ingest.csv.CsvSyntax.Cells;
import io.sluice.ingest.schema.FileScan;
import io.sluice.ingest.schema.RescuedData;
import io.sluice.ingest.schema.RowReader;
import io.sluice.ingest.schema.TextValues;
import io.sluice.ingest.text.FilePiece;
import io.sluice.ingest.text.SavedText;
import io.sluice.name.ColumnNames;
import io.sluice.spec.FileOptions;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.apache.hadoop.conf.Configuration;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructField;
import org.jspecify.annotations.Nullable;

/** Reads a CSV file by its own header. */
public final class CsvRows implements RowReader {
  private final FileScan scan;
  private final RescuedData rescuedData;
  private final CsvRecords records;
  private final List<String> names;
  private final int[] targets;
  private final List<Function<String, @Nullable Object>> converters = new ArrayList<>();
  private final boolean[] isNeeded;
  private final String nullValue;
  private final boolean refusesShortRows;
  private final boolean hasHeader;
  private final boolean startsWithinFile;

  public CsvRows(
      FileScan scan,
      boolean[] isNeeded,
      FilePiece piece,
      Configuration configuration,
      RescuedData rescuedData)
      throws IOException {
    FileOptions options = scan.options();
    this.scan = scan;
    this.isNeeded = isNeeded;
    this.rescuedData = rescuedData;
    this.startsWithinFile = piece.start() > 0;
    this.nullValue = options.get("nullvalue").orElse("");
    this.refusesShortRows = options.is("mode", "failfast") || options.is("mode", "dropmalformed");
    Map<String, Integer> columns = scan.positions();
    SavedText text = new SavedText(piece.file(), configuration, options, new HashSet<>());
    CsvLayout layout = CsvLayout.detect(text, options, columns.keySet(), new HashSet<>());
    hasHeader = options.isOn("header");
    names = hasHeader ? layout.columns() : scan.columnsInFiles();
    targets =
        names.stream().mapToInt(name -> columns.getOrDefault(ColumnNames.key(name), -1)).toArray();
    TextValues values = new TextValues(options);
    for (int index = 0; index < targets.length; index++) {
      if (targets[index] < 0) {
        rescuedData.newColumn(names.get(index));
      }
      converters.add(
          values.converter(
              targets[index] < 0 ? DataTypes.StringType : scan.typeOf(targets[index])));
    }
    if (targets.length > 0
        && Arrays.stream(targets).allMatch(target -> target < 0)
        && !rescuedData.keepsUnknown()) {
      throw text.unreadable(
          "its header (%s) has none of the schema's columns"
              .formatted(RescuedData.shortened(String.join(", ", names))),
          "Set has_header, or sep or skipRows in reader_kwargs; or leave it out with"
              + " pathGlobFilter.");
    }
    records = new CsvRecords(text, layout, piece, options);
  }

  @Override
  public boolean next(@Nullable Object[] values) throws IOException {
    Cells record = records.next();
    if (record == null) {
      return false;
    }
    rescuedData.at(record.first());
    if (record.quoting() == CsvSyntax.Quoting.REFUSED) {
      rescuedData.malformed(record.text(), CsvSyntax.REFUSAL, "Correct it, or change that option");
      return true;
    }
    if (records.isMalformed(record)) {
      rescuedData.malformed(
          record.text(),
          "has a quote that is not closed, or not doubled",
          "Correct it, or set quote: '' in reader_kwargs if quotes are plain text"
              + (startsWithinFile ? ", or multiLine: true if a long value ends there" : ""));
      return true;
    }
    @Nullable String[] cells = record.values();
    if (refusesShortRows && cells.length < targets.length) {
      rescuedData.malformed(
          record.text(),
          "has only %d of %d values".formatted(cells.length, targets.length),
          "Correct it");
    }
    for (int index = 0; index < cells.length; index++) {
      String cell = cells[index];
      if (cell == null || cell.equals(nullValue)) {
        continue;
      }
      if (index >= targets.length) {
        surplus(index, cell);
      } else if (targets[index] < 0) {
        rescuedData.unknown(names.get(index), RescuedData.json(cell));
      } else if (isNeeded[targets[index]]) {
        values[targets[index]] = convert(index, cell);
      }
    }
    return true;
  }

  private void surplus(int index, String cell) {
    if (!cell.isBlank()) {
      if (!hasHeader) {
        rescuedData.newColumn("_c" + index);
      }
      rescuedData.homeless(
          "_c" + index,
          RescuedData.json(cell),
          "has a value beyond its %d columns".formatted(targets.length),
          "Quote values that hold the separator, or set sep or skipRows in reader_kwargs");
    }
  }

  private @Nullable Object convert(int index, String cell) {
    try {
      return converters.get(index).apply(cell);
    } catch (RuntimeException misfit) {
      StructField column = scan.schema().fields()[targets[index]];
      rescuedData.value(column.name(), RescuedData.json(cell), column.dataType());
      return null;
    }
  }

  @Override
  public void close() throws IOException {
    records.close();
  }
}
