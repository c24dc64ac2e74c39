package io.sluice.format.delta.log;

import io.delta.kernel.data.FilteredColumnarBatch;
import io.delta.kernel.defaults.engine.DefaultParquetHandler;
import io.delta.kernel.defaults.engine.fileio.OutputFile;
import io.delta.kernel.defaults.engine.fileio.PositionOutputStream;
import io.delta.kernel.defaults.engine.hadoopio.HadoopFileIO;
import io.delta.kernel.defaults.engine.hadoopio.HadoopOutputFile;
import io.delta.kernel.utils.CloseableIterator;
import io.sluice.filesystem.Folders;
import io.sluice.storage.Storage;
import java.io.IOException;
import java.util.List;
import java.util.UUID;
import org.apache.hadoop.fs.Path;

/**
 * Publishes a checkpoint only once all of it is written. Kernel does so when it closes the file,
 * also after a failure: if it could not read a commit, the table would lose that commit's rows.
 */
final class WholeCheckpoints extends DefaultParquetHandler {
  private final Storage storage;

  WholeCheckpoints(Storage storage) {
    super(
        new HadoopFileIO(storage.configuration()) {
          @Override
          public OutputFile newOutputFile(String draft) {
            return new HadoopOutputFile(storage.configuration(), draft) {
              /** A draft needs no draft of its own. */
              @Override
              public PositionOutputStream create(boolean putIfAbsent) throws IOException {
                return super.create(false);
              }
            };
          }
        });
    this.storage = storage;
  }

  @Override
  public void writeParquetFileAtomically(String name, CloseableIterator<FilteredColumnarBatch> rows)
      throws IOException {
    Path file = new Path(name);
    Path draft =
        new Path(file.getParent(), ".%s.%s.tmp".formatted(file.getName(), UUID.randomUUID()));
    boolean isPublished = false;
    try {
      super.writeParquetFileAtomically(draft.toString(), rows);
      isPublished = storage.files().rename(draft, file);
    } finally {
      if (!isPublished) {
        Folders.deleteQuietly(List.of(draft), storage.configuration());
      }
    }
    if (!isPublished) {
      throw new IOException("Could not move %s into place".formatted(file.getName()));
    }
  }
}
