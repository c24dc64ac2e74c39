package io.sluice.format.delta.logstore;

import io.delta.storage.S3SingleDriverLogStore;
import java.io.IOException;
import java.util.Iterator;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;

/** A store that a user has named, which tells what it has committed. */
public final class WatchedS3LogStore extends S3SingleDriverLogStore {
  private static final List<Path> COMMITS = new CopyOnWriteArrayList<>();

  public WatchedS3LogStore(Configuration configuration) {
    super(configuration);
  }

  static long commitsTo(String table) {
    return COMMITS.stream().filter(commit -> tableOf(commit).equals(table)).count();
  }

  @Override
  public void write(
      Path path, Iterator<String> actions, Boolean overwrite, Configuration configuration)
      throws IOException {
    super.write(path, actions, overwrite, configuration);
    if (path.getName().matches("\\d{20}(\\.json)?")) {
      COMMITS.add(path);
    }
  }

  private static String tableOf(Path commit) {
    return commit.getParent().getParent().toString();
  }
}
