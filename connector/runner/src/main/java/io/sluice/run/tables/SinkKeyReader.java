package io.sluice.run.tables;

import io.sluice.error.PipelineException;
import io.sluice.name.Names;
import io.sluice.run.state.RunState;
import io.sluice.spec.Format;
import io.sluice.spec.SinkSpec;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;

/** Tells from the run state's keys what a pipeline has written, where it has no inventory yet. */
record SinkKeyReader(Inventory inventory) {
  private static final String AS = " as ";
  private static final String FROM = " from ";
  private static final String NOWHERE = " to nowhere";

  /** The pipeline may be another of the same root. */
  List<Holding> holdingsOf(RunState state, String pipelineFolder) {
    Set<String> keys = new TreeSet<>(state.sinks());
    if (pipelineFolder.equals(inventory.folderName())) {
      inventory.pipeline().nodes().stream()
          .flatMap(node -> node.sinks().stream())
          .forEach(sink -> keys.remove(sink.key()));
    }
    List<Holding> holdings = new ArrayList<>();
    for (String key : keys) {
      if (key.endsWith(NOWHERE)) {
        String node = key.substring(0, key.length() - NOWHERE.length());
        String table = node.replaceAll("[^\\p{L}\\p{N}_-]", "_") + SinkSpec.QUARANTINE_SUFFIX;
        holdings.add(
            Holding.ofQuarantine(inventory.paths().ofTable(List.of(table)), Format.DELTA, "", ""));
      }
      sinkOf(key, pipelineFolder).ifPresent(sink -> holdings.addAll(withQuarantine(sink)));
    }
    return holdings;
  }

  private static List<Holding> withQuarantine(Holding sink) {
    return Names.beside(sink.path(), SinkSpec.QUARANTINE_SUFFIX)
        .map(path -> Holding.ofQuarantine(path, Format.DELTA, sink.writer(), sink.path()))
        .map(quarantine -> List.of(sink, quarantine))
        .orElse(List.of(sink));
  }

  /** A path may hold the words that follow it, so the longest one that exists counts. */
  private Optional<Holding> sinkOf(String key, String pipelineFolder) {
    for (int end = key.length(); end > 0; end--) {
      String path = key.substring(0, end);
      String rest = key.substring(end);
      Optional<Format> format =
          rest.isEmpty() || rest.startsWith(AS) || rest.startsWith(FROM)
              ? formatAt(path, !path.contains(AS) && !path.contains(FROM))
              : Optional.empty();
      if (format.isPresent()) {
        String writer = rest.startsWith(AS) ? rest.substring(AS.length()) : "";
        String node = rest.startsWith(FROM) ? rest.substring(FROM.length()) : "";
        String checkpoint = inventory.paths().usualCheckpoint(pipelineFolder, key);
        return Optional.of(
            new Holding(Holding.Role.SINK, path, format.get(), writer, key, node, checkpoint, ""));
      }
    }
    return Optional.empty();
  }

  /** A store that cannot be reached now may still hold a table, which is then listed as such. */
  private Optional<Format> formatAt(String path, boolean isShortest) {
    try {
      return inventory.targetAt(path, Format.DELTA).storedFormat();
    } catch (PipelineException | IllegalArgumentException unreachable) {
      boolean isRemote = !PortablePaths.storeOf(path).isEmpty();
      return isRemote && isShortest ? Optional.of(Format.DELTA) : Optional.empty();
    }
  }
}
