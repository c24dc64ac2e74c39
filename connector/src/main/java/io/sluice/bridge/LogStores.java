package io.sluice.bridge;

import io.delta.kernel.defaults.engine.DefaultEngine;
import io.delta.kernel.defaults.engine.fileio.OutputFile;
import io.delta.kernel.defaults.engine.hadoopio.HadoopFileIO;
import io.delta.kernel.defaults.engine.hadoopio.HadoopOutputFile;
import io.delta.kernel.engine.Engine;
import io.delta.kernel.engine.MetricsReporter;
import io.delta.kernel.internal.util.Utils;
import io.delta.kernel.utils.CloseableIterator;
import io.delta.storage.AzureLogStore;
import io.delta.storage.LogStore;
import java.io.IOException;
import java.util.Arrays;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.WeakHashMap;
import java.util.function.UnaryOperator;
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
 * Gives Kernel the log store that delta-spark uses. Left alone, Kernel reads other settings, and
 * two stores that do not know of each other can overwrite each other's commits.
 */
final class LogStores {
  // Kept, because a store may own a client of a lock service.
  private static final Map<SparkSession, Kept> STORES = new WeakHashMap<>();

  private record Kept(Map<String, String> settings, LogStore store) {}

  private LogStores() {}

  static synchronized LogStore of(SparkSession session) {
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
  static Object chosenFor(SparkSession session, Path file) {
    Object chosen = ((LogStoreInverseAdaptor) of(session)).logStoreImpl();
    if (chosen instanceof DelegatingLogStore byScheme) {
      chosen = byScheme.getDelegate(file);
    }
    return chosen instanceof LogStoreAdaptor adaptor ? adaptor.logStoreImpl() : chosen;
  }

  /** Each line of JSON that the engine writes goes through the editor. */
  static Engine engine(LogStore store, Storage storage, UnaryOperator<String> editor) {
    Configuration configuration = storage.configuration();
    boolean isPlainDisk = storage.files() instanceof LocalDisk && storage.hasDefaultLocalStore();
    return new DefaultEngine(
        new HadoopFileIO(configuration) {
          @Override
          public CloseableIterator<io.delta.kernel.utils.FileStatus> listFrom(String path)
              throws IOException {
            Optional<Iterator<io.delta.kernel.utils.FileStatus>> quick =
                isPlainDisk ? LocalLogListing.from(new Path(path)) : Optional.empty();
            if (quick.isPresent()) {
              return Utils.toCloseableIterator(quick.get());
            }
            return Utils.toCloseableIterator(store.listFrom(new Path(path), configuration))
                .map(
                    file ->
                        io.delta.kernel.utils.FileStatus.of(
                            file.getPath().toString(), file.getLen(), file.getModificationTime()));
          }

          /** Kernel removes an expired commit, but would leave its checksum for ever. */
          @Override
          public boolean delete(String path) throws IOException {
            if (path.endsWith(".json")) {
              super.delete(path.replaceFirst("json$", "crc"));
            }
            return super.delete(path);
          }

          @Override
          public OutputFile newOutputFile(String path) {
            return new HadoopOutputFile(configuration, path) {
              @Override
              public void writeAtomically(CloseableIterator<String> lines, boolean overwrite)
                  throws IOException {
                try (lines) {
                  store.write(new Path(path), lines.map(editor), overwrite, configuration);
                }
                LocalLogListing.wrote(new Path(path));
              }
            };
          }
        }) {
      /** The default builds a JSON report for each step, even if no log takes it. */
      @Override
      public List<MetricsReporter> getMetricsReporters() {
        return List.of();
      }
    };
  }

  private static Map<String, String> settings(SparkSession session) {
    return Arrays.stream(session.sparkContext().conf().getAll())
        .filter(setting -> setting._1().contains("delta.logStore."))
        .collect(Collectors.toMap(Tuple2::_1, Tuple2::_2));
  }
}
