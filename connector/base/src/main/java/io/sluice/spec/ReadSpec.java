package io.sluice.spec;

import java.util.Map;

/** What one {@code read} or {@code readStream} asks for. */
public sealed interface ReadSpec {
  /** A virtual view of the session. */
  record View(String name) implements ReadSpec {}

  /**
   * A Delta table, or one writer's rows of it.
   *
   * @param options those of Delta's own reader
   */
  record Delta(TargetSpec target, Sharing sharing, Map<String, String> options)
      implements ReadSpec {
    public boolean readsChangeFeed() {
      return Boolean.parseBoolean(options.get(ReadOptions.READ_CHANGE_FEED.key()));
    }
  }

  /**
   * A folder of plain files.
   *
   * @param options those of Spark's reader for the format
   */
  record Folder(TargetSpec target, Map<String, String> options) implements ReadSpec {}
}
