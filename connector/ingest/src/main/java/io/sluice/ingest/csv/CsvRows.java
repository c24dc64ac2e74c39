package io.sluice.ingest.csv;

import io.sluice.ingest.csv.CsvSyntax.Cells;
import io.sluice.ingest.schema.FileScan;
import io.sluice.ingest.schema.RescuedData;
import io.sluice.ingest.schema.RowReader;
import io.sluice.ingest.schema.TextValues;
import io.sluice.ingest.text.FilePiece;
import io.sluice.name.ColumnNames;
import io.sluice.spec.FileOptions;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.DateType;
import org.apache.spark.sql.types.StructField;
import org.jspecify.annotations.Nullable;

/** Reads a CSV file or a sheet by its own header. */
public final class CsvRows implements RowReader {
  private final FileScan scan;
  private final RescuedData rescuedData;
  private final TableRecords records;
  private final List<String> names;
  private final int[] targets;
  private final List<Function<String, @Nullable Object>> converters = new ArrayList<>();
  private final TextValues typedValues;
  private final boolean[] differsByCase;
  private final boolean[] isNeeded;
  private final String nullValue;
  private final boolean refusesShortRows;
  private final boolean hasHeader;
  private final boolean startsWithinFile;

  public CsvRows(
      FileScan scan,
      boolean[] isNeeded,
      FilePiece piece,
      TableRecords records,
      RescuedData rescuedData) {
    FileOptions options = scan.options();
    this.scan = scan;
    this.isNeeded = isNeeded;
    this.rescuedData = rescuedData;
    this.startsWithinFile = piece.start() > 0;
    this.nullValue = options.get("nullvalue").orElse("");
    this.refusesShortRows = options.is("mode", "failfast") || options.is("mode", "dropmalformed");
    Map<String, Integer> columns = scan.positions();
    this.records = records;
    hasHeader = options.isOn("header");
    names = hasHeader ? records.columns() : scan.columnsInFiles();
    targets =
        names.stream().mapToInt(name -> columns.getOrDefault(ColumnNames.key(name), -1)).toArray();
    if (hasHeader) {
      new HeaderCheck(scan, piece.file(), names).refuseOtherNames();
    }
    TextValues values = new TextValues(options);
    typedValues = TextValues.ofTypedCells(options);
    differsByCase = new boolean[targets.length];
    for (int index = 0; index < targets.length; index++) {
      if (targets[index] < 0) {
        rescuedData.newColumn(names.get(index));
      } else {
        differsByCase[index] =
            options.differsByCase(names.get(index), scan.schema().fields()[targets[index]].name());
      }
      converters.add(
          values.converter(
              targets[index] < 0 ? DataTypes.StringType : scan.typeOf(targets[index]),
              scan.guesses().has(names.get(index))));
    }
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
      } else if (isNeeded[targets[index]] && differsByCase[index]) {
        rescuedData.otherCase(names.get(index), RescuedData.json(cell));
      } else if (isNeeded[targets[index]]) {
        values[targets[index]] = convert(index, cell, record.isTyped(index));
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

  private @Nullable Object convert(int index, String cell, boolean isTyped) {
    try {
      return isTyped
          ? convertTyped(cell, scan.typeOf(targets[index]))
          : converters.get(index).apply(cell);
    } catch (RuntimeException misfit) {
      StructField column = scan.schema().fields()[targets[index]];
      rescuedData.value(column.name(), RescuedData.json(cell), column.dataType());
      return null;
    }
  }

  /** A sheet has one type for days and times, so midnight is a day too. */
  private @Nullable Object convertTyped(String cell, DataType type) {
    return typedValues
        .converter(type)
        .apply(type instanceof DateType ? cell.replace(" 00:00:00", "") : cell);
  }

  @Override
  public void close() throws IOException {
    records.close();
  }
}
