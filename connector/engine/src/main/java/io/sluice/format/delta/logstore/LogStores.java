package io.sluice.format.delta.logstore;

import io.delta.storage.AzureLogStore;
import io.delta.storage.CloseableIterator;
import io.delta.storage.LogStore;
import io.sluice.catalyst.Sessions;
import java.io.IOException;
import java.util.Arrays;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.WeakHashMap;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.apache.commons.lang3.ClassUtils;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.delta.storage.DelegatingLogStore;
import org.apache.spark.sql.delta.storage.LogStore$;
import org.apache.spark.sql.delta.storage.LogStoreAdaptor;
import org.apache.spark.sql.delta.storage.LogStoreInverseAdaptor;
import scala.Tuple2;

/**
 * The log store that delta-spark uses, for Kernel and for state files. Left alone, Kernel reads
 * other settings, and two stores that do not know of each other can overwrite each other's commits.
 */
public final class LogStores {
  // Kept, because a store may own a client of a lock service.
  private static final Map<SparkSession, Kept> STORES = new WeakHashMap<>();

  private record Kept(Map<String, String> settings, LogStore store) {}

  private LogStores() {}

  public static synchronized LogStore of(SparkSession session) {
    DefaultLogStores.installLate(session);
    Map<String, String> settings = settings(session);
    Kept kept = STORES.get(session);
    if (kept == null || !kept.settings().equals(settings)) {
      Configuration configuration = Sessions.hadoopConfiguration(session, Map.of());
      kept =
          new Kept(
              settings,
              new LogStoreInverseAdaptor(
                  LogStore$.MODULE$.apply(session.sparkContext().getConf(), configuration),
                  configuration));
      STORES.put(session, kept);
    }
    return kept.store();
  }

  /**
   * For a file that is no part of a Delta log. Delta's DynamoDB store would stage it in a {@code
   * _delta_log} of its own making, and refuse its name again after a reset.
   */
  static LogStore outsideLog(SparkSession session, Path file) {
    LogStore store = of(session);
    // By name, since that class is in a jar that few users have.
    boolean servesOnlyLogs =
        ClassUtils.getAllSuperclasses(chosenFor(session, file).getClass()).stream()
            .anyMatch(type -> type.getSimpleName().equals("BaseExternalLogStore"));
    if (!servesOnlyLogs) {
      return store;
    }
    return file.toUri().getScheme().startsWith("s3")
        ? new ConditionalS3LogStore(store.initHadoopConf())
        : new AzureLogStore(store.initHadoopConf());
  }

  /** The store that serves a path, without Delta's wrappers. */
  public static Object chosenFor(SparkSession session, Path file) {
    Object chosen = ((LogStoreInverseAdaptor) of(session)).logStoreImpl();
    if (chosen instanceof DelegatingLogStore byScheme) {
      chosen = byScheme.getDelegate(file);
    }
    return chosen instanceof LogStoreAdaptor adaptor ? adaptor.logStoreImpl() : chosen;
  }

  private static Map<String, String> settings(SparkSession session) {
    return Arrays.stream(session.sparkContext().conf().getAll())
        .filter(setting -> setting._1().contains("delta.logStore."))
        .collect(Collectors.toMap(Tuple2::_1, Tuple2::_2));
  }

  public static boolean isPartialWriteVisible(
      SparkSession session, Path file, Configuration configuration) throws IOException {
    return of(session).isPartialWriteVisible(file, configuration);
  }

  public static String read(
      SparkSession session,
      Path file,
      Configuration configuration,
      Function<Iterator<String>, String> content)
      throws IOException {
    try (CloseableIterator<String> lines = of(session).read(file, configuration)) {
      return content.apply(lines);
    }
  }

  /** A new file outside any log. */
  public static void create(
      SparkSession session, Path file, Configuration configuration, String line)
      throws IOException {
    outsideLog(session, file).write(file, List.of(line).iterator(), false, configuration);
  }

  public static void overwrite(
      SparkSession session, Path file, Configuration configuration, String line)
      throws IOException {
    // Some of the stores that a user may name for a local disk overwrite in place.
    LogStore store =
        "file".equals(file.toUri().getScheme())
            ? new HardLinkLogStore(configuration)
            : outsideLog(session, file);
    store.write(file, List.of(line).iterator(), true, configuration);
  }
}
