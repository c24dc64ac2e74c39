package io.sluice.target;

import io.sluice.bridge.LiveFile;
import io.sluice.bridge.NewFile;
import io.sluice.bridge.TableFiles;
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

/** Finds out from a table's data files what its log cannot tell. */
public record SoleValues(DeltaTarget target) {
  /**
   * Reads files, and gives by their paths those in which an expression has one value. NULL is
   * empty. A file without rows counts as NULL.
   */
  public Map<String, Optional<String>> of(List<LiveFile> files, Column text) {
    List<String> paths = files.stream().map(LiveFile::path).toList();
    Map<String, Optional<String>> sole = new HashMap<>();
    if (!files.isEmpty()) {
      byFile(new TableFiles(target.log()).read(files), target.root(), paths, text)
          .forEach(
              (path, values) -> {
                if (values.size() <= 1) {
                  sole.put(path, values.isEmpty() ? Optional.empty() : values.get(0));
                }
              });
    }
    return sole;
  }

  /** An expression's distinct values, as text, in each of the files that the rows are read from. */
  static Map<String, List<Optional<String>>> byFile(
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
