package io.sluice.history;

import static io.sluice.testing.TestSpark.session;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.SerializationFeature;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.sluice.testing.TestTable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.LongStream;
import org.apache.hadoop.conf.Configuration;
import org.apache.parquet.hadoop.ParquetFileReader;
import org.apache.parquet.hadoop.util.HadoopInputFile;
import org.apache.spark.sql.delta.DeltaLog;
import org.apache.spark.sql.delta.Snapshot;
import org.apache.spark.sql.delta.actions.SingleAction;

/**
 * Has delta-spark read one version of a table twice: from its checkpoint alone, and from its commit
 * files alone. Each gets a log of its own, without the checksum files that would answer for both.
 */
record CheckpointComparison(TestTable table, Path scratch) {
  private static final ObjectMapper JSON = new ObjectMapper();

  /** The newest checkpoint that Sluice wrote itself. Those of delta-spark name Spark's version. */
  Optional<Long> lastOfSluice() throws IOException {
    for (long version = table.commits() - 1; version > 0; version--) {
      Path file = inLog(checkpoint(version));
      if (Files.exists(file)) {
        try (ParquetFileReader reader =
            ParquetFileReader.open(
                HadoopInputFile.fromPath(
                    new org.apache.hadoop.fs.Path(file.toUri()), new Configuration()))) {
          if (!reader
              .getFileMetaData()
              .getKeyValueMetaData()
              .containsKey("org.apache.spark.version")) {
            return Optional.of(version);
          }
        }
      }
    }
    return Optional.empty();
  }

  /** Gives the actions that both have, each as JSON. */
  List<String> assertSameState(long version) throws IOException {
    // Delta wants the checkpoint's own commit file too, but takes no action from it.
    List<String> checkpointed = stateOf(List.of(checkpoint(version), commit(version)));
    List<String> replayed =
        stateOf(LongStream.rangeClosed(0, version).mapToObj(CheckpointComparison::commit).toList());

    List<String> missing = new ArrayList<>(replayed);
    List<String> unexpected = new ArrayList<>();
    for (String action : checkpointed) {
      if (!missing.remove(action)) {
        unexpected.add(action);
      }
    }
    assertThat(missing.size() + unexpected.size())
        .withFailMessage(
            "checkpoint %d of %s lacks %s and should not have %s",
            version, table.path(), missing, unexpected)
        .isZero();
    return replayed;
  }

  private List<String> stateOf(List<String> logFiles) throws IOException {
    Path copy = Files.createTempDirectory(scratch, "log");
    Files.createDirectory(copy.resolve("_delta_log"));
    for (String name : logFiles) {
      Files.copy(inLog(name), copy.resolve("_delta_log").resolve(name));
    }
    Snapshot snapshot = DeltaLog.forTable(session(), copy.toString()).unsafeVolatileSnapshot();
    List<String> actions = new ArrayList<>();
    for (SingleAction action : snapshot.stateDS().collectAsList()) {
      ObjectNode json = (ObjectNode) JSON.readTree(action.unwrap().json());
      if (json.get("remove") instanceof ObjectNode tombstone) {
        // The protocol lets a checkpoint leave these out.
        tombstone.remove(List.of("stats", "tags"));
      }
      // Sorted, since the order of a map's entries means nothing.
      actions.add(
          JSON.writer()
              .with(SerializationFeature.ORDER_MAP_ENTRIES_BY_KEYS)
              .writeValueAsString(JSON.treeToValue(json, Map.class)));
    }
    return actions;
  }

  private Path inLog(String name) {
    return table.folder().resolve("_delta_log").resolve(name);
  }

  private static String commit(long version) {
    return "%020d.json".formatted(version);
  }

  private static String checkpoint(long version) {
    return "%020d.checkpoint.parquet".formatted(version);
  }
}
