package io.sluice.run;

import io.sluice.spec.CustomWriterSpec;
import io.sluice.spec.TargetSpec;
import io.sluice.spec.NodeWrite;
import io.sluice.spec.PipelineSpec;
import io.sluice.sink.TableUpkeep;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Set;
import io.sluice.spec.SinkOptions;
import java.util.ArrayList;
import java.util.Map;
import io.sluice.error.PipelineException;
import java.util.Optional;
import java.util.Objects;
import io.sluice.spec.Format;
import io.sluice.spec.SinkSpec;
import org.apache.spark.sql.SparkSession;
/** The tables, folders and staging areas of some of a pipeline's nodes, each once. */
final class MaintainedTargets {
  private final SparkSession session;
  private final PipelineSpec pipeline;
  private final Map<String, Entry> targets = new LinkedHashMap<>();
  private final Map<String, TargetSpec> areas = new LinkedHashMap<>();

  /** A table or folder, and the chosen sinks that fill it. */
  record Entry(String name, String role, TargetSpec target, List<SinkSpec> sinks) {}

  MaintainedTargets(SparkSession session, PipelineSpec pipeline, RunOptions options) {
    this.session = session;
    this.pipeline = pipeline;
    Set<String> selected = Selection.of(pipeline, options.includingTests());
    pipeline.graph().order().stream()
        .filter(selected::contains)
        .flatMap(name -> pipeline.node(name).writes().stream())
        .forEach(
            write -> {
              write.sinks().forEach(sink -> add(sink.spec()));
              TargetSpec area = stagingAreaOf(write);
              areas.putIfAbsent(area.path(), area);
            });
    if (options.selects().isEmpty()) {
      TargetSpec log = TargetSpec.at(pipeline.root().eventLog().toString(), Format.DELTA, Map.of());
      targets.put(log.path(), new Entry("event_log", "event_log", log, List.of()));
    }
  }

  List<Entry> targets() {
    return List.copyOf(targets.values());
  }

  List<TargetSpec> stagingAreas() {
    return List.copyOf(areas.values());
  }

  private void add(SinkSpec sink) {
    if (sink.hasPath()) {
      add(sink.target(), sink.isQuarantine() ? "quarantine" : "sink").sinks().add(sink);
    }
    sink.quarantine()
        .filter(quarantine -> sink.quarantinesRows() || wasFedBy(sink, quarantine))
        .ifPresent(quarantine -> add(quarantine, "quarantine"));
    sink.customWriter()
        .flatMap(this::deadLettersOf)
        .ifPresent(table -> add(TargetSpec.at(table.path(), Format.DELTA, Map.of()), "dead_letters"));
  }

  private Entry add(TargetSpec target, String role) {
    return targets.computeIfAbsent(target.path(), path -> new Entry(pipeline.names().shown(path), role, target, new ArrayList<>()));
  }

  /** By rules that the sink no longer has, or that its table stores. */
  private boolean wasFedBy(SinkSpec sink, TargetSpec quarantine) {
    try {
      return sink.hasPath() && quarantine.format() == Format.DELTA && new TableUpkeep(session, sink.target()).isOnlySourceOf(quarantine);
    } catch (PipelineException unreadable) { // Then nothing says that it is the pipeline's.
      return false;
    }
  }

  private Optional<DeadLetterTable> deadLettersOf(CustomWriterSpec writer) {
    Optional<String> folder = Optional.ofNullable(writer.arguments().get("folder"));
    if (writer.className().equals(DeadLetters.Rejected.class.getName())) {
      return folder.map(name -> DeadLetterTable.letters(session, name));
    }
    return folder
        .filter(name -> writer.className().equals(DeadLetters.Outbox.class.getName()))
        .map(name -> DeadLetterTable.outbox(session, name));
  }

  /** As the write chooses it, where Spark's warehouse is the runner's own. */
  private TargetSpec stagingAreaOf(NodeWrite write) {
    String folder =
        write.first().options().entrySet().stream()
            .filter(option -> SinkOptions.STAGING_PATH.match(option.getKey()).isPresent())
            .map(Map.Entry::getValue)
            .findFirst()
            .or(
                () ->
                    write.sinks().stream()
                        .filter(sink -> sink.spec().hasPath())
                        .findFirst()
                        .map(sink -> new org.apache.hadoop.fs.Path(sink.spec().target().path()))
                        .map(target -> Objects.requireNonNullElse(target.getParent(), target).toString()))
            .orElseGet(() -> pipeline.root().system().resolve("warehouse").toString());
    return TargetSpec.at(folder, Format.PARQUET, write.first().spec().target().storageOptions());
  }
}
