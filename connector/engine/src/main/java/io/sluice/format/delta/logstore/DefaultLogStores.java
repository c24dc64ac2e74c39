package io.sluice.format.delta.logstore;

import java.util.Map;
import org.apache.spark.SparkConf;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.delta.DeltaLog;

/** Makes Sluice's log stores the application's, so that plain Delta commits as safely as Sluice. */
public final class DefaultLogStores {
  private static final String LOCAL = HardLinkLogStore.class.getName();
  private static final String S3 = ConditionalS3LogStore.class.getName();
  private static final Map<String, String> BY_SCHEME =
      Map.of("file", LOCAL, "s3", S3, "s3a", S3, "s3n", S3);

  private DefaultLogStores() {}

  /**
   * A store that the user has named stays. Delta takes each key with or without "spark.", and
   * refuses one for a scheme beside one for all.
   *
   * @return whether it set any
   */
  public static boolean install(SparkConf settings) {
    if (has(settings, "spark.delta.logStore.class")) {
      return false;
    }
    boolean changed = false;
    for (Map.Entry<String, String> store : BY_SCHEME.entrySet()) {
      if (!has(settings, keyFor(store.getKey()))) {
        settings.set(keyFor(store.getKey()), store.getValue());
        changed = true;
      }
    }
    return changed;
  }

  /** For an application in which the session extension has not run. */
  public static synchronized void installLate(SparkSession session) {
    if (install(session.sparkContext().conf())) {
      DeltaLog.clearCache(); // Each cached log has its store.
    }
  }

  static String keyFor(String scheme) {
    return "spark.delta.logStore.%s.impl".formatted(scheme);
  }

  private static boolean has(SparkConf settings, String key) {
    return settings.contains(key) || settings.contains(key.substring("spark.".length()));
  }
}
