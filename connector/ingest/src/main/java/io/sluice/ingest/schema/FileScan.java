package io.sluice.ingest.schema;

import io.sluice.name.ColumnNames;
import io.sluice.spec.FileOptions;
import java.io.Serializable;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;

/**
 * All that a task needs to read files into rows.
 *
 * @param schema the files' columns, then those from a landing folder's names, then the rescued one
 */
public record FileScan(
    FileOptions options, StructType schema, LandingFolder landing, TypeGuesses guesses)
    implements Serializable {
  public FileScan(FileOptions options, StructType schema, LandingFolder landing) {
    this(options, schema, landing, TypeGuesses.NONE);
  }

  /** -1 if there is no such column. */
  public int rescuedPosition() {
    return options.get(FileOptions.RESCUED_COLUMN).isPresent() ? schema.size() - 1 : -1;
  }

  public DataType typeOf(int position) {
    return schema.fields()[position].dataType();
  }

  /** By {@link ColumnNames#key}. No file can fill the rescued column. */
  public Map<String, Integer> positions() {
    Map<String, Integer> positions = positionsOf(schema);
    positions.values().remove(rescuedPosition());
    return positions;
  }

  public static Map<String, Integer> positionsOf(StructType type) {
    Map<String, Integer> positions = new HashMap<>();
    for (StructField field : type.fields()) {
      positions.putIfAbsent(ColumnNames.key(field.name()), type.fieldIndex(field.name()));
    }
    return positions;
  }

  /** What the cells of a file without a header stand for. */
  public List<String> columnsInFiles() {
    Map<String, Integer> positions = positions();
    if (options.evolution() == FileOptions.Evolution.ADDNEWCOLUMNS) {
      // The schema is inferred, and a column that only a hint has added has no place in a row.
      return Stream.iterate(0, index -> index + 1)
          .map(index -> "_c" + index)
          .takeWhile(name -> positions.containsKey(ColumnNames.key(name)))
          .toList();
    }
    return Arrays.stream(schema.fieldNames())
        .limit(rescuedPosition() < 0 ? schema.size() : rescuedPosition())
        .filter(name -> landing.folderColumns().stream().noneMatch(name::equalsIgnoreCase))
        .toList();
  }
}
