package io.sluice.run.resume;

import io.sluice.pipeline.NodeSink;
import io.sluice.pipeline.NodeSpec;
import io.sluice.pipeline.PipelineSpec;
import io.sluice.run.state.RunState;
import io.sluice.storage.StateFile;
import io.sluice.stored.StoredFormat;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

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
    return new StateFile<>(
        pathOf(pipeline),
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
    return new StoredWork(moved, batches, series);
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
}
