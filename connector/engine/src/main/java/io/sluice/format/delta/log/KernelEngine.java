package io.sluice.format.delta.log;

import io.delta.kernel.defaults.engine.DefaultEngine;
import io.delta.kernel.defaults.engine.fileio.OutputFile;
import io.delta.kernel.defaults.engine.hadoopio.HadoopFileIO;
import io.delta.kernel.defaults.engine.hadoopio.HadoopOutputFile;
import io.delta.kernel.engine.Engine;
import io.delta.kernel.engine.MetricsReporter;
import io.delta.kernel.internal.util.Utils;
import io.delta.kernel.utils.CloseableIterator;
import io.delta.kernel.utils.FileStatus;
import io.delta.storage.LogStore;
import io.sluice.filesystem.LocalDisk;
import io.sluice.format.delta.logstore.LocalLogListing;
import io.sluice.storage.Storage;
import java.io.IOException;
import java.util.Iterator;
import java.util.List;
import java.util.Optional;
import java.util.function.UnaryOperator;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;

/** Gives Kernel the log store that delta-spark uses, and a quick listing of a local log. */
final class KernelEngine {
  private KernelEngine() {}

  /** Each line of JSON that the engine writes goes through the editor. */
  static Engine of(LogStore store, Storage storage, UnaryOperator<String> editor) {
    Configuration configuration = storage.configuration();
    boolean isPlainDisk = storage.files() instanceof LocalDisk && storage.hasDefaultLocalStore();
    return new DefaultEngine(
        new HadoopFileIO(configuration) {
          @Override
          public CloseableIterator<FileStatus> listFrom(String path) throws IOException {
            Optional<Iterator<FileStatus>> quick =
                isPlainDisk ? LocalLogListing.from(new Path(path)) : Optional.empty();
            if (quick.isPresent()) {
              return Utils.toCloseableIterator(quick.get());
            }
            return Utils.toCloseableIterator(store.listFrom(new Path(path), configuration))
                .map(
                    file ->
                        FileStatus.of(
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
}
