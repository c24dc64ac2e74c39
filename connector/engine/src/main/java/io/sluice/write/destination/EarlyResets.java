package io.sluice.write.destination;

import io.sluice.spec.TransactionId;
import io.sluice.storage.TargetLocation;
import io.sluice.write.ownership.WriterTransactions;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.UUID;
import org.apache.commons.lang3.math.NumberUtils;
import org.apache.hadoop.fs.FSError;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.Path;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The transaction ids of one writer's resets that found no table, and so no log to record them in.
 * Without them, a repeat of such a reset would clear the rows that were written since. Each is an
 * empty file in a hidden folder of the table.
 */
public record EarlyResets(TargetLocation table, WriterTransactions markers) {
  private static final Logger LOG = LoggerFactory.getLogger(EarlyResets.class);
  private static final String FOLDER = "_sluice_resets";

  /** Whether this transaction, or a later one of its application, was such a reset. */
  boolean isAlreadyCommitted() {
    if (markers.transaction().isEmpty()) {
      return false;
    }
    TransactionId own = markers.transaction().get();
    String start = nameOf(own.application());
    return table.get(this::files).stream()
        .map(Path::getName)
        .filter(name -> name.startsWith(start))
        .anyMatch(name -> NumberUtils.toLong(name.substring(start.length()), -1) >= own.version());
  }

  /** Records this transaction, if there is one, in place of the writer's earlier ones. */
  void record() {
    forget();
    if (markers.transaction().isPresent()) {
      TransactionId own = markers.transaction().get();
      Path file = new Path(folder(), nameOf(own.application()) + own.version());
      table.run(() -> table.storage().files().create(file, true).close());
    }
  }

  /** After a reset or a full refresh, which has succeeded even if this fails. */
  public void forget() {
    try {
      List<Path> files = files();
      for (Path file : files) {
        table.storage().delete(file);
      }
      if (!files.isEmpty()) {
        table.storage().deleteIfEmpty(folder());
      }
    } catch (IOException | FSError failure) {
      LOG.warn(
          "The ids of earlier resets stay in {}/{}", table.refusals().target(), FOLDER, failure);
    }
  }

  private List<Path> files() throws IOException {
    return table.storage().list(folder()).stream()
        .map(FileStatus::getPath)
        .filter(file -> file.getName().startsWith(hash(markers.prefix())))
        .toList();
  }

  private Path folder() {
    return new Path(table.root(), FOLDER);
  }

  private String nameOf(String application) {
    return hash(markers.prefix()) + "." + hash(application) + ".";
  }

  private static String hash(String text) {
    return UUID.nameUUIDFromBytes(text.getBytes(StandardCharsets.UTF_8)).toString();
  }
}
