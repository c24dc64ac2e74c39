package io.sluice.target;

import io.sluice.bridge.LiveFile;
import io.sluice.bridge.NewFile;
import io.sluice.bridge.TableFiles;
import java.net.URI;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.functions;

/** Finds out from a table's data files what its log cannot tell. */
public record SoleValues(DeltaTarget target) {
  /**
   * Reads files, and gives by their paths those in which an expression has one value. NULL is
   * empty. A file without rows counts as NULL.
   */
  public Map<String, Optional<String>> of(List<LiveFile> files, Column text) {
    Map<String, String> paths = new HashMap<>();
    Map<String, Optional<String>> values = new HashMap<>();
    for (LiveFile file : files) {
      paths.put(NewFile.resolve(target.root(), file.path()).toUri().getPath(), file.path());
      values.put(file.path(), Optional.empty());
    }
    if (files.isEmpty()) {
      return values;
    }
    Set<String> seen = new HashSet<>();
    for (Row found :
        new TableFiles(target.log())
            .read(files)
            .select(functions.input_file_name(), text.cast("string"))
            .distinct()
            .collectAsList()) {
      String path =
          Objects.requireNonNull(
              paths.get(URI.create(found.getString(0)).getPath()),
              "The log does not name a file that was read");
      if (seen.add(path)) {
        values.put(path, Optional.ofNullable(found.getString(1)));
      } else {
        values.remove(path);
      }
    }
    return values;
  }
}
