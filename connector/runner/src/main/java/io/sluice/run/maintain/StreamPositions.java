package io.sluice.run.maintain;

import io.sluice.error.ErrorCode;
import io.sluice.error.PipelineException;
import io.sluice.error.Refusals;
import io.sluice.format.delta.history.StreamPosition;
import io.sluice.pipeline.NodeSink;
import io.sluice.pipeline.NodeSpec;
import io.sluice.pipeline.PipelineSpec;
import io.sluice.pipeline.SourceSpec;
import io.sluice.run.state.NodeSessions;
import io.sluice.storage.Storage;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.apache.spark.sql.SparkSession;

/**
 * How far streams have read the pipeline's tables: those of every node, selected or not, and those
 * of the other pipelines that share the root. A batch of an old version counts as a stream that
 * never moves.
 */
final class StreamPositions {
  private final SparkSession base;
  private final PipelineSpec pipeline;
  private final Map<String, List<StreamPosition>> byCheckpoint = new HashMap<>();

  StreamPositions(SparkSession base, PipelineSpec pipeline) {
    this.base = base;
    this.pipeline = pipeline;
  }

  /** A checkpoint knows its tables by their ids, however the node's steps came to read them. */
  List<StreamPosition> of(String path, String tableId) {
    List<StreamPosition> positions = new ArrayList<>();
    Set<String> others = checkpointsInRoot();
    for (NodeSpec node : pipeline.nodes()) {
      String reader = "node '%s'".formatted(node.name());
      node.sources().stream()
          .filter(source -> !source.isStream())
          .flatMap(source -> optionsOf(source, path).stream())
          .flatMap(options -> ofBatch(options, reader, tableId))
          .forEach(positions::add);
      for (String checkpoint :
          node.writes().stream().flatMap(write -> write.checkpoint().stream()).toList()) {
        others.remove(checkpoint);
        List<StreamPosition> own =
            read(() -> NodeSessions.open(base, pipeline, node), checkpoint, reader, tableId);
        positions.addAll(own);
        if (own.isEmpty()) {
          streamsOf(node, path)
              .flatMap(StreamPositions::firstVersion)
              .forEach(
                  version -> positions.add(new StreamPosition(reader, tableId, version, false)));
        }
      }
    }
    for (String checkpoint : others) {
      String reader = "the stream of " + pipeline.names().shown(checkpoint);
      positions.addAll(read(() -> base, checkpoint, reader, tableId));
    }
    return positions;
  }

  /** The options of a node's streams of a table, those of the views above it included. */
  private Stream<Map<String, String>> streamsOf(NodeSpec node, String path) {
    return node.sources().stream()
        .filter(SourceSpec::isStream)
        .flatMap(
            source ->
                source.origin() instanceof SourceSpec.NodeOutput output
                        && pipeline.node(output.node()).primarySink().isEmpty()
                    ? streamsOf(pipeline.node(output.node()), path)
                    : optionsOf(source, path).stream());
  }

  /** Empty unless the source reads that table itself. */
  private Optional<Map<String, String>> optionsOf(SourceSpec source, String path) {
    if (source.origin() instanceof SourceSpec.NodeOutput output) {
      Optional<NodeSink> sink = pipeline.node(output.node()).primarySink();
      boolean isThere = sink.isPresent() && sink.get().spec().target().path().equals(path);
      return isThere ? Optional.of(output.options()) : Optional.empty();
    }
    return source.origin() instanceof SourceSpec.Table table && table.path().equals(path)
        ? Optional.of(table.options())
        : Optional.empty();
  }

  /** A batch that names a version goes back to it in every run. */
  private static Stream<StreamPosition> ofBatch(
      Map<String, String> options, String reader, String tableId) {
    return Stream.concat(
        versionIn(options, "versionasof")
            .map(version -> new StreamPosition(reader, tableId, version + 1, true)),
        versionIn(options, "startingversion")
            .map(version -> new StreamPosition(reader, tableId, version, false)));
  }

  /** Where a stream that has not begun will, unless at the present. A time may mean any version. */
  private static Stream<Long> firstVersion(Map<String, String> options) {
    return options.containsKey("startingtimestamp")
        ? Stream.of(0L)
        : versionIn(options, "startingversion");
  }

  private static Stream<Long> versionIn(Map<String, String> options, String key) {
    return Stream.ofNullable(options.get(key))
        .map(String::strip)
        .filter(text -> text.matches("\\d{1,18}"))
        .map(Long::valueOf);
  }

  private List<StreamPosition> read(
      Supplier<SparkSession> session, String checkpoint, String reader, String tableId) {
    List<StreamPosition> all = byCheckpoint.get(checkpoint);
    if (all == null) {
      try {
        all = StreamPosition.in(new Storage(session.get(), checkpoint, Map.of()), reader);
      } catch (IOException unreadable) {
        throw unknown(checkpoint, unreadable);
      }
      byCheckpoint.put(checkpoint, all);
    }
    return all.stream().filter(position -> position.tableId().equals(tableId)).toList();
  }

  private Set<String> checkpointsInRoot() {
    Set<String> found = new TreeSet<>();
    Path root = pipeline.root().checkpoints();
    try {
      if (Files.isDirectory(root)) {
        find(root, found);
      }
    } catch (IOException unreadable) {
      throw unknown(root.toString(), unreadable);
    }
    return found;
  }

  private static void find(Path folder, Set<String> found) throws IOException {
    if (Files.isRegularFile(folder.resolve("metadata"))
        && Files.isDirectory(folder.resolve("offsets"))) {
      found.add(folder.toString());
      return;
    }
    try (Stream<Path> entries = Files.list(folder)) {
      for (Path child : entries.filter(Files::isDirectory).toList()) {
        find(child, found);
      }
    }
  }

  private static PipelineException unknown(String checkpoint, IOException failure) {
    return new Refusals("read checkpoint", checkpoint)
        .of(
            ErrorCode.STORAGE_FAILED,
            Refusals.reason(failure),
            "No data file was vacuumed, since its stream may need any. Restore the checkpoint, or"
                + " reset its node.",
            failure);
  }
}
