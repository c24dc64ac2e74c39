package io.sluice.testing;

import io.delta.storage.LocalLogStore;
import java.io.IOException;
import java.util.Iterator;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;

/**
 * The log store of {@code remote:} tables. A test scripts what happens around a table's next
 * commit.
 */
public final class ScriptedLogStore extends LocalLogStore {
  private static final Map<String, Step> BEFORE = new ConcurrentHashMap<>();
  private static final Map<String, Step> AFTER = new ConcurrentHashMap<>();

  /** A rival's write, or a fault. */
  public interface Step {
    void run() throws IOException;
  }

  public ScriptedLogStore(Configuration configuration) {
    super(configuration);
  }

  public static void beforeNextCommit(TestTable table, Step step) {
    BEFORE.put(table.folder().toString(), step);
  }

  public static void afterNextCommit(TestTable table, Step step) {
    AFTER.put(table.folder().toString(), step);
  }

  @Override
  public void write(
      Path path, Iterator<String> actions, Boolean overwrite, Configuration configuration)
      throws IOException {
    String table =
        path.getName().matches("\\d{20}|.*\\.json")
            ? path.getParent().getParent().toUri().getPath()
            : "";
    run(BEFORE.remove(table));
    synchronized (ScriptedLogStore.class) {
      super.write(path, actions, overwrite, configuration);
    }
    run(AFTER.remove(table));
  }

  private static void run(Step step) throws IOException {
    if (step != null) {
      step.run();
    }
  }
}
