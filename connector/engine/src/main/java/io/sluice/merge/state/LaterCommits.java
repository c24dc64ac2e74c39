package io.sluice.merge.state;

import com.fasterxml.jackson.databind.JsonNode;
import io.sluice.filesystem.Parallel;
import io.sluice.format.delta.action.Commit;
import io.sluice.stored.Json;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.regex.Pattern;
import java.util.stream.LongStream;
import org.apache.commons.io.function.IOConsumer;

/** The commits of a table since the one that named a writer's state. */
public record LaterCommits(StateFolder folder, long first, long last) {
  /** Starts the user metadata of the commits that maintain makes for a state. */
  public static final String MAINTAIN = "sluice maintain: ";

  private static final Pattern UPKEEP =
      Pattern.compile(
          "OPTIMIZE|REORG|VACUUM .*|.*SET TBLPROPERTIES|.* CONSTRAINT|CLUSTER BY|RENAME COLUMN");

  boolean exist() {
    return first <= last;
  }

  /** Reads them. False if all are upkeep or other writers'. */
  boolean mayEditRows() {
    AtomicBoolean found = new AtomicBoolean();
    List<Long> versions = LongStream.rangeClosed(first, last).boxed().toList();
    IOConsumer<Long> search =
        version -> {
          if (!found.get() && mayEditRows(version)) {
            found.set(true);
          }
        };
    folder.target().place().run(() -> Parallel.forEach(versions, search));
    return found.get();
  }

  private boolean mayEditRows(long version) throws IOException {
    String line = folder.target().log().firstLineOf(version).orElse("{}");
    JsonNode info = Json.read(line).path("commitInfo");
    String owner = info.path("tags").path(Commit.WRITER_TAG).textValue();
    boolean isOthers = owner != null && !folder.writer().orElse(owner).equals(owner);
    String operation = info.path("operation").asText();
    // A field that is added before others changes the hash of its struct.
    boolean appendsColumns = operation.equals("ADD COLUMNS") && !line.contains("position");
    return !isOthers
        && !appendsColumns
        && !UPKEEP.matcher(operation).matches()
        && !info.path("userMetadata").asText().startsWith(MAINTAIN);
  }
}
