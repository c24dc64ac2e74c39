package io.sluice.run.exec;

import io.sluice.error.PipelineException;
import io.sluice.name.Names;
import io.sluice.pipeline.NodeSink;
import io.sluice.pipeline.NodeSpec;
import io.sluice.pipeline.PipelineSpec;
import io.sluice.run.state.RunState;
import io.sluice.run.update.Update;
import io.sluice.spec.Format;
import io.sluice.spec.TargetSpec;
import io.sluice.write.SharedWriters;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;

/**
 * Finds rows of shared tables that a writer of the pipeline left, and that no node owns now, as
 * after a rename.
 */
public final class OrphanedWriters {
  private OrphanedWriters() {}

  /** A table is searched only when the pipeline's writers in it have changed. */
  public static void report(Update update) {
    PipelineSpec pipeline = update.pipeline();
    Map<RunState.Writer, NodeSpec> owners = new LinkedHashMap<>();
    Map<String, TargetSpec> tables = new HashMap<>();
    for (NodeSpec node : pipeline.nodes()) {
      for (NodeSink sink : node.sinks()) {
        Optional<String> id = sink.spec().sharing().name();
        if (id.isPresent()) {
          String table = pipeline.names().shown(sink.spec().target().path());
          owners.put(new RunState.Writer(table, id.get()), node);
          tables.put(table, sink.spec().target());
        }
      }
    }
    Set<RunState.Writer> known = update.state().writers();
    Set<RunState.Writer> kept = new HashSet<>(owners.keySet());
    Set<String> changed = new TreeSet<>();
    Stream.concat(known.stream(), kept.stream())
        .filter(writer -> known.contains(writer) != kept.contains(writer))
        .forEach(writer -> changed.add(writer.table()));
    for (String table : changed) {
      TargetSpec target =
          tables.getOrDefault(
              table, TargetSpec.at(pipeline.names().pathOf(table), Format.DELTA, Map.of()));
      String node =
          owners.entrySet().stream()
              .filter(owner -> owner.getKey().table().equals(table))
              .map(owner -> owner.getValue().name())
              .findFirst()
              .orElse(pipeline.name());
      for (Row found : writersOf(update.session(), target)) {
        RunState.Writer writer = new RunState.Writer(table, found.getString(0));
        if (!owners.containsKey(writer)
            && (known.contains(writer) || writer.id().startsWith(pipeline.name() + "."))) {
          kept.add(writer);
          String notice =
              ("%s has %d rows of writer '%s', which no node owns any more. Give a sink"
                      + " that shared.writer_id, or remove them with the query CALL"
                      + " pipeline.system.reset(%s, %s)")
                  .formatted(
                      table,
                      found.getLong(1),
                      writer.id(),
                      Names.literal(target.toString()),
                      Names.literal(writer.id()));
          update.listener().noticed(node, notice);
        }
      }
    }
    update.state().keepWriters(kept);
  }

  private static List<Row> writersOf(SparkSession session, TargetSpec target) {
    try {
      return new SharedWriters(session, target, target.refusals())
          .list().stream().filter(writer -> !writer.isNullAt(0) && writer.getLong(1) > 0).toList();
    } catch (PipelineException notShared) { // Or not there yet. A write says what is wrong with it.
      return List.of();
    }
  }
}
