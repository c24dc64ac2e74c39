package io.sluice.run.edit;

import io.sluice.error.ErrorCode;
import io.sluice.error.PipelineException;
import io.sluice.options.StoredOptions;
import io.sluice.options.WriteContext;
import io.sluice.options.WriteParser;
import io.sluice.pipeline.NodeSink;
import io.sluice.pipeline.NodeSpec;
import io.sluice.pipeline.NodeWrite;
import io.sluice.pipeline.PipelineSpec;
import io.sluice.provenance.QueryFingerprint;
import io.sluice.provenance.SinkFingerprint;
import io.sluice.provenance.Stamp;
import io.sluice.run.state.RunState;
import io.sluice.spec.MergeSpec;
import io.sluice.spec.Mode;
import io.sluice.spec.ResetMode;
import io.sluice.spec.SinkSpec;
import io.sluice.spec.TableDirectory;
import io.sluice.write.checkpoint.StreamCheckpoint;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.spark.sql.SparkSession;

/** One write of a node, beside what its sinks and its checkpoint remember. It changes nothing. */
public final class WriteHistory {
  private final PipelineSpec pipeline;
  private final NodeSpec node;
  private final String text;
  private final boolean isExempt;
  private final List<SinkHistory> sinks = new ArrayList<>();
  private final List<Edit> ofKind = new ArrayList<>();
  private final Optional<SinkFingerprint> ofCheckpoint;

  /** What is the same for all writes of a run. */
  public record Context(PipelineSpec pipeline, RunState state, DefinitionTexts texts) {
    public Context(PipelineSpec pipeline, RunState state) {
      this(pipeline, state, new DefinitionTexts(pipeline));
    }
  }

  /** The session is the node's. A write that is refreshed, or was made once, has nothing to fit. */
  public WriteHistory(
      Context run, SparkSession session, NodeSpec node, NodeWrite write, boolean isRefreshed) {
    this.pipeline = run.pipeline();
    this.node = node;
    this.text = run.texts().of(node.name());
    this.isExempt = isRefreshed || run.state().isOver(write);
    Optional<String> checkpoint = isRefreshed ? Optional.empty() : write.checkpoint();
    boolean isNew =
        checkpoint.isPresent()
            && StreamCheckpoint.progressAt(session, checkpoint.get())
                == StreamCheckpoint.Progress.NEW;
    this.ofCheckpoint =
        isNew
            ? Optional.empty()
            : checkpoint.flatMap(at -> StreamCheckpoint.fingerprintAt(session, at));
    List<SinkSpec> specs = withStoredOptions(write);
    for (NodeSink sink : write.sinks()) {
      SinkHistory history =
          new SinkHistory(session, pipeline, node, sink, specs.get(sinks.size()), isRefreshed);
      sinks.add(history);
      if (!isExempt && history.otherOwner().isEmpty()) {
        ofKind.addAll(history.editsOfKind(run.state(), isNew));
      }
    }
  }

  /** Refuses a table of another pipeline. */
  public void checkOwner() {
    for (SinkHistory sink : sinks) {
      if (sink.otherOwner().isPresent()) {
        throw new PipelineException(
            ErrorCode.TABLE_OWNED,
            "%s belongs to %s.".formatted(sink.name(), sink.otherOwner().get()),
            ("Write another table, or make both sinks shared. If this pipeline is to have it from"
                    + " now on, run 'tables adopt' for %s.")
                .formatted(sink.name()));
      }
    }
  }

  public void checkSharing() {
    if (!isExempt) {
      sinks.forEach(SinkHistory::checkSharing);
    }
  }

  /** Whether its sinks may get other columns than they have. */
  public boolean mayHaveChanged() {
    return isExempt
        || text.isEmpty()
        || sinks.stream()
            .anyMatch(sink -> !sink.earlier().map(SinkFingerprint::text).orElse("").equals(text));
  }

  /** Whether its query may have been edited in a way that stops it. */
  public boolean needsQuery() {
    List<SinkFingerprint> earlier = new ArrayList<>(ofCheckpoint.stream().toList());
    sinks.stream()
        .filter(sink -> !takesAnyColumns(sink.spec()))
        .forEach(sink -> sink.earlier().ifPresent(earlier::add));
    return !isExempt
        && earlier.stream().anyMatch(own -> text.isEmpty() || !own.text().equals(text));
  }

  /** As far as it is known without the query. */
  public Verdict judge() {
    return new Verdict(node, sinks, List.of(), ofKind, followsBatch());
  }

  public Verdict judge(QueryFingerprint query) {
    List<Edit> edits = new ArrayList<>(ofKind);
    List<Stamp> stamps = new ArrayList<>();
    if (ofCheckpoint.isPresent() && !judge().restarts()) {
      SinkFingerprint now = sinks.get(0).fingerprint(text, query);
      edits.addAll(new StateEdits(ofCheckpoint.get(), now, takesRowsTwice()).find());
    }
    for (SinkHistory sink : sinks) {
      SinkFingerprint now = sink.fingerprint(text, query);
      // A topic or a custom writer has no place for a record.
      Optional<SinkFingerprint> before =
          stamps.isEmpty() && sink.spec().isExternal() ? ofCheckpoint : sink.earlier();
      if (before.isPresent() && !isExempt) {
        edits.addAll(sink.editsOfQuery(before.get(), now));
      }
      stamps.add(sink.stamp(now));
    }
    return new Verdict(node, sinks, stamps, edits.stream().distinct().toList(), followsBatch());
  }

  /** Its checkpoint is then that of an earlier stream, and would skip rows that are gone. */
  private boolean followsBatch() {
    return ofCheckpoint.isPresent()
        && sinks.stream()
            .allMatch(sink -> sink.earlier().filter(before -> !before.streams()).isPresent());
  }

  private static boolean takesAnyColumns(SinkSpec sink) {
    return sink.mode() == Mode.OVERWRITE
        && !sink.overwritesInPart()
        && sink.sharing().name().isEmpty()
        && sink.resetMode() == ResetMode.DROP
        && sink.target().mergeSchema().isEmpty();
  }

  private boolean takesRowsTwice() {
    return sinks.stream()
        .allMatch(
            sink ->
                !sink.spec().quarantinesRows()
                    && sink.spec().merge().map(MergeSpec::ordering).orElse(null)
                        instanceof MergeSpec.BySequence);
  }

  /**
   * Among the properties that a definition sets may be a merge's options, or the table's sharing.
   */
  private static List<SinkSpec> withStoredOptions(NodeWrite write) {
    Map<String, Map<String, String>> stored = new HashMap<>();
    for (NodeSink sink : write.sinks()) {
      stored.put(sink.spec().target().path(), StoredOptions.in(sink.spec().target().properties()));
    }
    if (stored.values().stream().allMatch(Map::isEmpty)) {
      return write.sinks().stream().map(NodeSink::spec).toList();
    }
    Map<String, String> options =
        NodeWrite.joined(write.sinks().stream().map(NodeSink::options).toList());
    WriteContext context =
        write.checkpoint().isPresent()
            ? WriteParser.streamFor(options)
            : WriteContext.batch(Mode.APPEND);
    return WriteParser.parse(options, context, TableDirectory.NONE).binder().bind(stored).sinks();
  }
}
