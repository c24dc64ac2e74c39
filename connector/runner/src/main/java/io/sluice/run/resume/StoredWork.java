package io.sluice.run.resume;

import io.sluice.pipeline.NodeSink;
import io.sluice.pipeline.NodeSpec;
import io.sluice.pipeline.PipelineSpec;
import io.sluice.run.state.RunState;
import io.sluice.storage.StateFile;
import io.sluice.stored.StoredFormat;
import java.io.File;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Stream;
import org.apache.commons.io.FileUtils;

/**
 * The file of {@link UnfinishedWork}, with the names that the nodes had then.
 *
 * @param sinks the keys of each node's, by which it is known after a renaming
 * @param batches each node's last, after the one before it
 * @param series in the order in which they began
 */
record StoredWork(
    Map<String, List<String>> sinks, Map<String, List<BegunBatch>> batches, List<Series> series) {
  static Path pathOf(PipelineSpec pipeline) {
    return RunState.fileOf(pipeline, ".unfinished");
  }

  static StateFile<StoredWork> fileOf(PipelineSpec pipeline) {
    return fileAt(pathOf(pipeline));
  }

  static StateFile<StoredWork> fileAt(Path path) {
    return new StateFile<>(
        path,
        StoredFormat.UNFINISHED_WORK,
        StoredWork.class,
        "Restore it; or delete it, and run with --refresh full.");
  }

  static List<String> keysOf(NodeSpec node) {
    return node.sinks().stream().map(NodeSink::key).toList();
  }

  /** A batch finds its commit in the moved sink again, by the transaction's id. */
  StoredWork withKey(String from, String to) {
    Map<String, List<String>> moved = new HashMap<>(sinks);
    moved.replaceAll(
        (node, keys) -> keys.stream().map(key -> key.equals(from) ? to : key).toList());
    return new StoredWork(
        moved, withWritten(key -> Stream.of(key.equals(from) ? to : key)), series);
  }

  /** A node that has no other sink is forgotten with it. */
  StoredWork without(String sink) {
    Map<String, List<String>> rest = new HashMap<>(sinks);
    rest.values().removeIf(List.of(sink)::equals);
    rest.replaceAll((node, keys) -> keys.stream().filter(key -> !key.equals(sink)).toList());
    return new StoredWork(
        rest, withWritten(key -> key.equals(sink) ? Stream.of() : Stream.of(key)), series);
  }

  private Map<String, List<BegunBatch>> withWritten(Function<String, Stream<String>> keys) {
    Map<String, List<BegunBatch>> changed = new HashMap<>(batches);
    changed.replaceAll((node, own) -> own.stream().map(batch -> batch.withSinks(keys)).toList());
    return changed;
  }

  /** By its earlier name, each node's present one. It is known by its first sink, or by name. */
  Map<String, String> presentNames(PipelineSpec pipeline) {
    Map<String, String> names = new HashMap<>();
    for (NodeSpec node : pipeline.nodes()) {
      sinks.forEach(
          (old, keys) -> {
            if (!keys.isEmpty()
                && keysOf(node).contains(keys.get(0))
                && !names.containsValue(node.name())) {
              names.putIfAbsent(old, node.name());
            }
          });
    }
    for (NodeSpec node : pipeline.nodes()) {
      if (sinks.containsKey(node.name()) && !names.containsValue(node.name())) {
        names.putIfAbsent(node.name(), node.name());
      }
    }
    return names;
  }

  /** Of the folders of rows and hashes. */
  static void keepOnly(File folder, Set<String> needed) {
    for (File rows : Objects.requireNonNullElse(folder.listFiles(), new File[0])) {
      if (!needed.contains(rows.getName())) {
        FileUtils.deleteQuietly(rows);
      }
    }
    if (needed.isEmpty()) {
      FileUtils.deleteQuietly(folder);
    }
  }
}
