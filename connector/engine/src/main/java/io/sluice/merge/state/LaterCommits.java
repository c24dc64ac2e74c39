package io.sluice.merge.state;

import com.fasterxml.jackson.databind.JsonNode;
import io.sluice.filesystem.Parallel;
import io.sluice.format.delta.action.Commit;
import io.sluice.format.delta.table.DeltaTarget;
import io.sluice.stored.Json;
import java.io.IOException;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.LongStream;

/** The commits of a table since the one that named a writer's state. */
public record LaterCommits(DeltaTarget table, Optional<String> writer, long first, long last) {
  private static final Set<String> UPKEEP =
      Set.of("OPTIMIZE", "VACUUM START", "VACUUM END", "SET TBLPROPERTIES", "UNSET TBLPROPERTIES");

  boolean exist() {
    return first <= last;
  }

  /** Reads them. False if all are upkeep or other writers'. */
  boolean mayEditRows() {
    AtomicBoolean found = new AtomicBoolean();
    table
        .place()
        .run(
            () ->
                Parallel.forEach(
                    LongStream.rangeClosed(first, last).boxed().toList(),
                    version -> {
                      if (!found.get() && mayEditRows(version)) {
                        found.set(true);
                      }
                    }));
    return found.get();
  }

  private boolean mayEditRows(long version) throws IOException {
    JsonNode info = Json.read(table.log().firstLineOf(version).orElse("{}")).path("commitInfo");
    String owner = info.path("tags").path(Commit.WRITER_TAG).textValue();
    boolean isOthers = owner != null && writer.isPresent() && !writer.get().equals(owner);
    return !isOthers && !UPKEEP.contains(info.path("operation").asText());
  }
}
