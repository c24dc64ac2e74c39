package io.sluice.format.delta.history;

import com.fasterxml.jackson.databind.JsonNode;
import io.sluice.storage.Storage;
import io.sluice.storage.StreamCheckpointLog;
import io.sluice.stored.Json;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.apache.hadoop.fs.Path;

/**
 * How far a stream has read a Delta table.
 *
 * @param reader the stream, for people
 * @param version the first that it has not read to its end
 * @param isInSnapshot whether it is still reading the rows that the table had at that version
 */
public record StreamPosition(String reader, String tableId, long version, boolean isInSnapshot) {

  /** One for each Delta table that a checkpoint's stream has begun to read. */
  public static List<StreamPosition> in(Storage checkpoint, String reader) throws IOException {
    StreamCheckpointLog log = new StreamCheckpointLog(checkpoint);
    log.checkFormats();
    List<StreamPosition> done = after(checkpoint, log.lastBatch(), reader);
    List<StreamPosition> planned = after(checkpoint, log.lastPlanned(), reader);
    // A first batch that has to be repeated records its end, but not where it began.
    Stream<StreamPosition> begun =
        planned.stream()
            .filter(position -> position.countIn(done) < position.countIn(planned))
            .map(position -> new StreamPosition(reader, position.tableId(), 0, true));
    return Stream.concat(done.stream(), begun).toList();
  }

  /** Whether it may yet open a file that the table no longer has. */
  public boolean needs(FileHistory.Trace file) {
    return (isInSnapshot ? file.lastVersion() : file.lastChange()) >= version;
  }

  private long countIn(List<StreamPosition> positions) {
    return positions.stream().filter(other -> other.tableId().equals(tableId)).count();
  }

  private static List<StreamPosition> after(Storage checkpoint, long batch, String reader)
      throws IOException {
    if (batch < 0) {
      return List.of();
    }
    List<String> lines;
    try (InputStream file =
        checkpoint.files().open(new Path(checkpoint.root(), "offsets/" + batch))) {
      lines = new String(file.readAllBytes(), StandardCharsets.UTF_8).lines().toList();
    }
    // A version, the query's settings, and then a line for each source.
    if (lines.size() < 3 || !lines.get(0).matches("v[12]")) {
      throw new IOException("offsets/%d is not in Spark's format".formatted(batch));
    }
    List<StreamPosition> positions = new ArrayList<>();
    for (String source : lines.subList(2, lines.size())) {
      if (source.contains("\"reservoirId\"")) {
        JsonNode offset = Json.read(source.substring(Math.max(0, source.indexOf('{'))));
        positions.add(
            new StreamPosition(
                reader,
                offset.path("reservoirId").asText(),
                offset.path("reservoirVersion").asLong(0),
                offset.path("isStartingVersion").asBoolean(true)));
      }
    }
    return positions;
  }
}
