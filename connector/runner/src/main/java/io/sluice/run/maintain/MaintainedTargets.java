package io.sluice.run.maintain;

import io.sluice.error.PipelineException;
import io.sluice.pipeline.NodeSink;
import io.sluice.pipeline.NodeSpec;
import io.sluice.pipeline.NodeWrite;
import io.sluice.pipeline.PipelineSpec;
import io.sluice.run.RunOptions;
import io.sluice.run.RunSettings;
import io.sluice.run.event.EventLog;
import io.sluice.run.exec.Selection;
import io.sluice.run.state.NodeSessions;
import io.sluice.run.step.DeadLetterTable;
import io.sluice.run.step.DeadLetters;
import io.sluice.spec.BuiltInWriter;
import io.sluice.spec.CustomWriterSpec;
import io.sluice.spec.Format;
import io.sluice.spec.ParquetEncryption;
import io.sluice.spec.SinkOptions;
import io.sluice.spec.SinkSpec;
import io.sluice.spec.TargetSpec;
import io.sluice.write.TableUpkeep;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import org.apache.hadoop.fs.Path;
import org.apache.spark.sql.SparkSession;

/** The tables, folders and staging areas of some of a pipeline's nodes, each once. */
final class MaintainedTargets {
  private final PipelineSpec pipeline;
  private final Map<String, Entry> targets = new LinkedHashMap<>();
  private final Map<String, Entry> areas = new LinkedHashMap<>();

  /**
   * A table or folder, and the chosen sinks that fill it.
   *
   * @param session with the settings of the first node that writes there
   */
  record Entry(
      String name, String role, SparkSession session, TargetSpec target, List<SinkSpec> sinks) {}

  MaintainedTargets(SparkSession base, PipelineSpec pipeline, RunOptions options) {
    this.pipeline = pipeline;
    Set<String> selected = Selection.of(pipeline, options.includingTests());
    for (String name : pipeline.graph().order()) {
      if (selected.contains(name)) {
        NodeSpec node = pipeline.node(name);
        SparkSession session = strict(NodeSessions.open(base, pipeline, node));
        node.writes().forEach(write -> add(session, write));
      }
    }
    if (RunSettings.of(options).selects().isEmpty()) {
      TargetSpec log = EventLog.targetOf(pipeline);
      SparkSession session = strict(NodeSessions.open(base, pipeline));
      targets.put(log.path(), new Entry("event_log", "event_log", session, log, List.of()));
    }
  }

  List<Entry> targets() {
    return List.copyOf(targets.values());
  }

  List<Entry> stagingAreas() {
    return List.copyOf(areas.values());
  }

  /** A rewrite that passed over a file would lose its rows for good. */
  private static SparkSession strict(SparkSession session) {
    session.conf().set("spark.sql.files.ignoreMissingFiles", false);
    session.conf().set("spark.sql.files.ignoreCorruptFiles", false);
    return session;
  }

  private void add(SparkSession session, NodeWrite write) {
    write.sinks().forEach(sink -> add(session, sink.spec()));
    TargetSpec area = stagingAreaOf(write);
    String name = pipeline.names().shown(area.path()) + "/_sluice-*";
    areas.putIfAbsent(area.path(), new Entry(name, "staging", session, area, List.of()));
  }

  private void add(SparkSession session, SinkSpec sink) {
    TargetSpec target = withStoredEncryption(session, sink);
    if (sink.hasPath()) {
      add(session, target, sink.isQuarantine() ? "quarantine" : "sink").sinks().add(sink);
    }
    sink.quarantine()
        .filter(quarantine -> sink.quarantinesRows() || wasFedBy(session, sink, quarantine))
        .ifPresent(quarantine -> add(session, quarantine.encryptedLike(target), "quarantine"));
    sink.customWriter()
        .flatMap(writer -> deadLettersOf(session, writer))
        .ifPresent(
            table ->
                add(session, TargetSpec.at(table.path(), Format.DELTA, Map.of()), "dead_letters"));
  }

  private Entry add(SparkSession session, TargetSpec target, String role) {
    return targets.computeIfAbsent(
        target.path(),
        path -> new Entry(pipeline.names().shown(path), role, session, target, new ArrayList<>()));
  }

  /** A write takes the keys that its table stores, also for its quarantine and its CDC state. */
  private static TargetSpec withStoredEncryption(SparkSession session, SinkSpec sink) {
    TargetSpec target = sink.target();
    if (!sink.hasPath() || target.format() != Format.DELTA) {
      return target;
    }
    try {
      return new TableUpkeep(session, target)
          .definition()
          .map(table -> target.withFurtherFileOptions(ParquetEncryption.in(table.properties())))
          .orElse(target);
    } catch (PipelineException unreadable) { // Its own maintenance reports that.
      return target;
    }
  }

  /** By rules that the sink no longer has, or that its table stores. */
  private static boolean wasFedBy(SparkSession session, SinkSpec sink, TargetSpec quarantine) {
    try {
      return sink.hasPath()
          && quarantine.format() == Format.DELTA
          && new TableUpkeep(session, sink.target()).isOnlySourceOf(quarantine);
    } catch (PipelineException unreadable) { // Then nothing says that it is the pipeline's.
      return false;
    }
  }

  private static Optional<DeadLetterTable> deadLettersOf(
      SparkSession session, CustomWriterSpec writer) {
    Optional<String> folder = Optional.ofNullable(writer.arguments().get(DeadLetters.FOLDER));
    if (writer.is(BuiltInWriter.DEAD_LETTERS)) {
      return folder.map(name -> DeadLetterTable.letters(session, name));
    }
    return writer.is(BuiltInWriter.OUTBOX)
        ? folder.map(name -> DeadLetterTable.outbox(session, name))
        : Optional.empty();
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
                        .map(NodeSink::spec)
                        .filter(SinkSpec::hasPath)
                        .findFirst()
                        .map(sink -> new Path(sink.target().path()))
                        .map(path -> Objects.requireNonNullElse(path.getParent(), path).toString()))
            .orElseGet(() -> pipeline.root().system().resolve("warehouse").toString());
    return TargetSpec.at(folder, Format.PARQUET, write.first().spec().target().storageOptions());
  }
}
