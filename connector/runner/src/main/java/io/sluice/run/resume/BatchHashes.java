package io.sluice.run.resume;

import io.sluice.provenance.resume.BatchInput;
import io.sluice.provenance.resume.RowHashes;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.slf4j.LoggerFactory;

/**
 * The hashes of the rows that a run's batches append, by their transactions' versions. Only a run
 * that fails needs them, so a run that succeeds does not pay for them.
 */
public final class BatchHashes {
  private final UnfinishedWork unfinished;
  private final Map<Long, BatchInput> waiting = new ConcurrentHashMap<>();

  BatchHashes(UnfinishedWork unfinished) {
    this.unfinished = unfinished;
  }

  static String folderOf(long version) {
    return "hashes-" + version;
  }

  /** Rows that cannot be read again are hashed now, so that a killed run has them too. */
  public void expect(BegunBatch batch, BatchInput input) {
    long version = batch.transaction().version();
    waiting.put(version, input);
    if (!input.mark().content().isEmpty()) {
      write(version);
    }
  }

  public RowHashes of(long version) {
    write(version);
    return at(version);
  }

  /** At the end of a run that has failed. */
  public void writeAll() {
    unfinished.hashedVersions().forEach(this::write);
  }

  private void write(long version) {
    BatchInput input = waiting.remove(version);
    try {
      if (input != null && !at(version).exists()) {
        input.hashTo(at(version));
      }
    } catch (Exception failure) { // Spark throws checked exceptions without declaring them.
      // The run that needs them stops. The message may hold a row or a secret.
      LoggerFactory.getLogger(BatchHashes.class)
          .warn("A batch's rows were not hashed: {}", failure.getClass().getName());
    }
  }

  private RowHashes at(long version) {
    return new RowHashes(unfinished.folderOf(folderOf(version)));
  }
}
