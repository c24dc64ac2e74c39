package io.sluice.datafile;

import java.net.URI;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import org.apache.hadoop.fs.Path;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.functions;

/** Asks data files what their metadata cannot tell. */
public final class FileValues {
  private FileValues() {}

  /** An expression's distinct values, as text, in each of the files that the rows are read from. */
  public static Map<String, List<Optional<String>>> byFile(
      Dataset<Row> rows, Path root, List<String> files, Column value) {
    Map<String, List<Optional<String>>> values = new HashMap<>();
    Map<String, String> byPath = new HashMap<>();
    for (String file : files) {
      values.put(file, new ArrayList<>());
      byPath.put(NewFile.resolve(root, file).toUri().getPath(), file);
    }
    for (Row found :
        rows.select(functions.input_file_name(), value.cast("string")).distinct().collectAsList()) {
      String file = byPath.get(URI.create(found.getString(0)).getPath());
      Objects.requireNonNull(values.get(file), "A file was read that was not asked for")
          .add(Optional.ofNullable(found.getString(1)));
    }
    return values;
  }
}
