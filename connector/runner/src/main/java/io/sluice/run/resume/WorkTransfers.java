package io.sluice.run.resume;

import io.sluice.error.Refusals;
import io.sluice.pipeline.PipelineSpec;
import io.sluice.run.state.RunState;
import io.sluice.storage.StateFile;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import org.apache.commons.io.FileUtils;

/** Keeps unfinished work right while a command that runs no node drops a sink or hands it over. */
public record WorkTransfers(PipelineSpec pipeline) {
  /** Whether its node has begun a batch that is not known to have reached it. */
  public boolean awaitsCommit(String sink) {
    StoredWork work = StoredWork.fileOf(pipeline).read().orElse(null);
    return work != null
        && work.batches().entrySet().stream()
            .filter(node -> work.sinks().getOrDefault(node.getKey(), List.of()).contains(sink))
            .map(node -> node.getValue().get(node.getValue().size() - 1))
            .anyMatch(last -> !last.written().contains(sink));
  }

  /** A sink has a new key, and its node perhaps a new name. */
  public void moved(String from, String to) {
    StateFile<StoredWork> file = StoredWork.fileOf(pipeline);
    file.read().ifPresent(work -> file.write(work.withKey(from, to)));
  }

  /** If the sink comes back, it has none of an earlier batch's rows. */
  public void dropped(String sink) {
    StateFile<StoredWork> file = StoredWork.fileOf(pipeline);
    file.read().ifPresent(work -> file.write(work.without(sink)));
  }

  /** The keys of the sinks for which another pipeline of the root, by its folder name, has work. */
  public Set<String> sinksOf(String other) {
    return StoredWork.fileAt(pathOf(other, ".unfinished")).read().stream()
        .flatMap(work -> work.sinks().values().stream())
        .flatMap(List::stream)
        .collect(Collectors.toSet());
  }

  /** All of that pipeline's work, in place of this one's. The record moves last. */
  public void takeFrom(String other) {
    for (String suffix : List.of(".rows", ".unfinished")) {
      Path from = pathOf(other, suffix);
      Path to = RunState.fileOf(pipeline, suffix);
      try {
        if (Files.exists(from)) {
          FileUtils.deleteQuietly(to.toFile());
          Files.move(from, to, StandardCopyOption.ATOMIC_MOVE);
        }
      } catch (IOException refused) {
        throw new Refusals("move", from.toString()).ofStorage(refused);
      }
    }
  }

  private Path pathOf(String other, String suffix) {
    return StoredWork.pathOf(pipeline).resolveSibling(other + suffix);
  }
}
