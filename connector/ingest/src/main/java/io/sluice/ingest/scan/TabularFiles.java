package io.sluice.ingest.scan;

import io.sluice.ingest.csv.CsvLayout;
import io.sluice.ingest.csv.CsvRecords;
import io.sluice.ingest.csv.CsvRows;
import io.sluice.ingest.csv.TableRecords;
import io.sluice.ingest.excel.SheetRecords;
import io.sluice.ingest.schema.FileScan;
import io.sluice.ingest.schema.RescuedData;
import io.sluice.ingest.schema.RowReader;
import io.sluice.ingest.text.FilePiece;
import io.sluice.ingest.text.SavedText;
import io.sluice.spec.FileOptions;
import java.io.IOException;
import java.util.HashSet;
import java.util.Set;
import org.apache.commons.io.IOUtils;
import org.apache.hadoop.conf.Configuration;

/** Opens CSV files and workbooks, which differ only in how their cells are stored. */
final class TabularFiles {
  private TabularFiles() {}

  /** Takes the keys of the columns that are expected, and adds what it detects to the notes. */
  static TableRecords records(
      FilePiece piece,
      Configuration configuration,
      FileOptions options,
      Set<String> expected,
      Set<String> notes)
      throws IOException {
    if (options.format().equals("excel")) {
      return SheetRecords.open(piece.file(), configuration, options, expected, notes);
    }
    SavedText text = new SavedText(piece.file(), configuration, options);
    return new CsvRecords(text, CsvLayout.detect(text, options, expected, notes), piece, options);
  }

  static RowReader rows(
      FileScan scan,
      boolean[] isNeeded,
      FilePiece piece,
      Configuration configuration,
      RescuedData rescuedData)
      throws IOException {
    TableRecords records =
        records(piece, configuration, scan.options(), scan.positions().keySet(), new HashSet<>());
    try {
      return new CsvRows(scan, isNeeded, piece, records, rescuedData);
    } catch (Exception refused) { // A stream's restart for a new column is checked, and undeclared.
      IOUtils.closeQuietly(records);
      throw refused;
    }
  }
}
