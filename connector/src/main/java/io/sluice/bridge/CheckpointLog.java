package io.sluice.bridge;

import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.util.Optional;
import org.apache.hadoop.fs.Path;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.execution.streaming.checkpointing.CommitLog;
import org.apache.spark.sql.execution.streaming.checkpointing.CommitMetadata;

/** What Spark has recorded in a stream's checkpoint. */
public record CheckpointLog(Storage storage) {
  /** Empty until a query has started there. It stays the same across restarts. */
  public Optional<String> queryId() throws IOException {
    Optional<String> metadata = storage.readLine(new Path(storage.root(), "metadata"));
    return metadata.isEmpty()
        ? Optional.empty()
        : Optional.of(new ObjectMapper().readTree(metadata.get()).path("id").asText());
  }

  /** The last batch that Spark knows to be complete; -1 if none is. */
  public long lastBatch() throws IOException {
    return Folders.list(storage.files(), commits()).stream()
        .map(entry -> entry.getPath().getName())
        .filter(name -> name.matches("\\d{1,18}"))
        .mapToLong(Long::parseLong)
        .max()
        .orElse(-1);
  }

  /** Records a batch of a query without state as complete. */
  public void complete(SparkSession session, long batch) {
    new CommitLog(session, commits().toString()).add(batch, new CommitMetadata(0, Scala.none()));
  }

  private Path commits() {
    return new Path(storage.root(), "commits");
  }
}
