package io.sluice.format.delta.table;

import io.sluice.datafile.FileValues;
import io.sluice.format.delta.action.LiveFile;
import io.sluice.format.delta.log.TableFiles;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.spark.sql.Column;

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
      FileValues.byFile(new TableFiles(target.log()).read(files), target.root(), paths, text)
          .forEach(
              (path, values) -> {
                if (values.size() <= 1) {
                  sole.put(path, values.isEmpty() ? Optional.empty() : values.get(0));
                }
              });
    }
    return sole;
  }
}
