package io.sluice.datafile;

import java.io.Serializable;
import java.net.URI;
import java.util.Map;
import org.apache.hadoop.fs.Path;

/**
 * A data file that a task wrote and no commit names yet.
 *
 * @param path relative to the table and URI-encoded, as the Delta log has it
 * @param partitionValues by physical column name; a value may be null
 */
public record NewFile(
    String path,
    Map<String, String> partitionValues,
    long bytes,
    long modified,
    long rows,
    String statistics)
    implements Serializable {

  public Path under(Path table) {
    return resolve(table, path);
  }

  public static Path resolve(Path folder, String encoded) {
    return new Path(folder, new Path(URI.create(encoded)));
  }
}
