package io.sluice.ingest.csv;

import io.sluice.ingest.schema.FileScan;
import io.sluice.ingest.schema.FileSchemas;
import io.sluice.ingest.schema.RescuedData;
import io.sluice.ingest.text.FilePiece;
import io.sluice.name.ColumnNames;
import io.sluice.spec.FileOptions.Evolution;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import org.apache.hadoop.fs.Path;

/**
 * Columns match by name. Spark matches a schema by position, so a pipeline that was written for it
 * may meet files without a header, or with other names, and would get columns of NULLs.
 */
record HeaderCheck(FileScan scan, Path file, List<String> names) {
  void refuseOtherNames() {
    List<String> own = names.stream().map(ColumnNames::key).toList();
    Set<String> known = scan.positions().keySet();
    Evolution evolution = scan.options().evolution();
    if (!own.isEmpty()
        && Collections.disjoint(known, own)
        && (evolution != Evolution.ADDNEWCOLUMNS || names.stream().anyMatch(TableHead::isFigure))) {
      throw FilePiece.unclear(
          file,
          "its header (%s) has none of the schema's columns"
              .formatted(RescuedData.shortened(String.join(", ", names))),
          "To match columns by position, set header to false, and skipRows to 1 if the files do"
              + " have a header. Otherwise check sep and skipRows, or leave it out with"
              + " pathGlobFilter.");
    }
    if (evolution == Evolution.NONE) {
      refuseRenamed(own, known);
    }
  }

  /** The header follows the schema, except that some columns have another name. */
  private void refuseRenamed(List<String> own, Set<String> known) {
    Set<String> inFolders = FileSchemas.keys(scan.landing().folderValues(file).keySet());
    List<String> columns =
        Arrays.stream(scan.schema().fieldNames())
            .filter(name -> known.contains(ColumnNames.key(name)))
            .filter(name -> !inFolders.contains(ColumnNames.key(name)))
            .toList();
    if (own.size() > columns.size() && scan.rescuedPosition() < 0) {
      return; // The schema is a choice among the file's columns.
    }
    int renamed = -1;
    for (int index = Math.min(own.size(), columns.size()) - 1; index >= 0; index--) {
      String key = ColumnNames.key(columns.get(index));
      if (!key.equals(own.get(index))) {
        if (own.contains(key) || known.contains(own.get(index))) {
          return;
        }
        renamed = index;
      }
    }
    if (renamed >= 0) {
      throw FilePiece.unclear(
          file,
          "its header has '%s' where the schema has '%s'"
              .formatted(names.get(renamed), columns.get(renamed)),
          "To match columns by position, set header to false and skipRows to 1. If they are"
              + " different columns, set schemaEvolutionMode to rescue.");
    }
  }
}
