package io.sluice.run.edit;

import io.sluice.catalyst.Columns;
import io.sluice.error.ErrorCode;
import io.sluice.error.PipelineException;
import io.sluice.name.Names;
import io.sluice.pipeline.NodeSink;
import io.sluice.pipeline.NodeSpec;
import io.sluice.pipeline.PipelineSpec;
import io.sluice.provenance.Provenance;
import io.sluice.provenance.QueryFingerprint;
import io.sluice.provenance.SinkFingerprint;
import io.sluice.provenance.SinkFingerprint.Kind;
import io.sluice.provenance.Stamp;
import io.sluice.provenance.TargetProvenance;
import io.sluice.run.edit.Edit.Effect;
import io.sluice.run.state.RunState;
import io.sluice.run.state.StoredRows;
import io.sluice.spec.MergeSpec;
import io.sluice.spec.Mode;
import io.sluice.spec.Refresh;
import io.sluice.spec.SinkSpec;
import io.sluice.write.Ownership;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.spark.sql.SparkSession;

/** One sink of a node, beside what its table or folder says has filled it so far. */
final class SinkHistory {
  /** The files and the log depend on these, so only Delta's own commands can take them back. */
  private static final Pattern PERMANENT =
      Pattern.compile(
          "(?i)delta\\.(columnMapping\\..*|feature\\..*|min\\w+Version|checkpointPolicy|enable(RowTracking|InCommitTimestamps|IcebergCompat.*))");

  private final SparkSession session;
  private final PipelineSpec pipeline;
  private final NodeSpec node;
  private final NodeSink sink;
  private final SinkSpec spec;
  private final Optional<TargetProvenance.Found> found;

  /** The spec is the sink's, under the options that its definition stores in the table. */
  SinkHistory(
      SparkSession session,
      PipelineSpec pipeline,
      NodeSpec node,
      NodeSink sink,
      SinkSpec spec,
      boolean isRefreshed) {
    this.session = session;
    this.pipeline = pipeline;
    this.node = node;
    this.sink = sink;
    this.spec = spec;
    this.found = spec.isOwned() ? find(isRefreshed) : Optional.empty();
  }

  SinkSpec spec() {
    return spec;
  }

  Optional<String> otherOwner() {
    return spec.sharing().name().isPresent()
        ? Optional.empty()
        : found.flatMap(new Owners(pipeline)::otherOwnerOf);
  }

  /** Refuses a sink that disagrees with its table on whether and how that is shared. */
  void checkSharing() {
    if (found.isPresent() && spec.hasTable() && earlier().isEmpty()) {
      Ownership.check(session, spec);
    }
  }

  String name() {
    return pipeline.names().shown(spec.target().path());
  }

  /** The node's own entry; or else that of a node which it has succeeded, unless it is a flow. */
  Optional<SinkFingerprint> earlier() {
    Optional<SinkFingerprint> own = Optional.ofNullable(entries().get(node.name()));
    return own.isPresent() || sink.flowInto().isPresent() ? own : predecessor();
  }

  boolean exists() {
    return found.isPresent();
  }

  /** What the sink does with earlier rows must be what it did, if there are any. */
  List<Edit> editsOfKind(RunState state, boolean hasNewCheckpoint) {
    Optional<SinkFingerprint> before = earlier().or(this::predecessor);
    Kind kind = Kind.of(spec);
    Optional<Edit> edit;
    if (before.isPresent()
        && (before.get().kind() != kind || before.get().streams() != spec.isStream())) {
      edit = editOfKind(before.get(), kind);
    } else if (hasNewCheckpoint) {
      edit = editOfCheckpoint(state, before);
    } else if (before.isEmpty()) {
      edit = editOfUnrecorded(state, kind);
    } else {
      edit = editOfFlow(kind);
    }
    return edit.filter(any -> any.effect() == Effect.NONE || hasRows()).stream().toList();
  }

  List<Edit> editsOfQuery(SinkFingerprint before, SinkFingerprint now) {
    if (spec.mode() == Mode.IGNORE) {
      return List.of(); // It leaves the table alone.
    }
    Set<String> stored =
        Set.copyOf(found.map(table -> Columns.fieldPaths(table.schema())).orElse(List.of()));
    List<Edit> edits =
        new QueryEdits(
                before,
                now,
                stored,
                path ->
                    spec.merge()
                        .map(merge -> merge.stored().contains(path.replaceFirst("\\..*", "")))
                        .orElse(true))
            .find();
    boolean stops = edits.stream().anyMatch(edit -> edit.stops(false));
    return stops && !hasRows()
        ? edits.stream().map(edit -> new Edit(edit.what(), Effect.NONE)).toList()
        : edits;
  }

  SinkFingerprint fingerprint(String text, QueryFingerprint query) {
    return SinkFingerprint.of(spec, text, query);
  }

  Stamp stamp(SinkFingerprint fingerprint) {
    return new Stamp(
        fingerprint, fellows().map(NodeSpec::name).toList(), new Owners(pipeline).routeTo(node));
  }

  /** The keys that the pipeline had set, and that none of its sinks of this table has any more. */
  List<String> removedProperties() {
    List<String> keys = new ArrayList<>(record().properties());
    pipeline.nodes().stream()
        .flatMap(other -> other.sinks().stream())
        .map(other -> other.spec().target())
        .filter(target -> target.path().equals(spec.target().path()))
        .forEach(target -> keys.removeIf(Names.ignoringCase(target.properties())::containsKey));
    return keys;
  }

  static boolean isPermanent(String property) {
    return PERMANENT.matcher(property).matches();
  }

  void unsetRemovedProperties() {
    List<String> removed = removedProperties();
    if (!removed.isEmpty()) {
      List<String> inTable =
          found.orElseThrow().properties().keySet().stream()
              .filter(key -> !isPermanent(key) && removed.stream().anyMatch(key::equalsIgnoreCase))
              .toList();
      TargetProvenance.of(session, spec).amend(record -> record.unsetting(removed), inTable);
    }
  }

  /** For a stream that had nothing to commit. */
  void record(Stamp stamp) {
    boolean isRecorded =
        Optional.ofNullable(entries().get(node.name()))
            .filter(stamp.given().orElseThrow()::meansTheSameAs)
            .isPresent();
    if (found.isPresent()
        && !(isRecorded
            && record().pipeline().equals(pipeline.name())
            && record().file().equals(stamp.file()))) {
      TargetProvenance.of(session, spec).amend(record -> stamp.on(record, spec), List.of());
    }
  }

  private Optional<Edit> editOfKind(SinkFingerprint before, Kind kind) {
    String what =
        "%s was filled by %s, and would now be by %s"
            .formatted(
                name(), labelOf(before.kind(), before.streams()), labelOf(kind, spec.isStream()));
    if (kind == Kind.OVERWRITE) {
      return Optional.of(replacing(what));
    }
    if (before.kind() == kind && kind == Kind.APPEND) {
      // Either would add all of its input again.
      return Optional.of(new Edit(what, Effect.STOP_OR_RESTART, ErrorCode.CHECKPOINT_CONFLICT));
    }
    if (before.kind() == kind
        || (kind == Kind.PARTIAL_OVERWRITE
            && before.kind() == Kind.OVERWRITE
            && !before.streams())) {
      return Optional.of(new Edit(what, Effect.NONE));
    }
    boolean removesRows =
        kind == Kind.PARTIAL_OVERWRITE || spec.merge().filter(MergeSpec::isSnapshot).isPresent();
    if (removesRows && forbidsReset()) {
      return Optional.of(replacing(what));
    }
    return Optional.of(
        new Edit(what, before.streams() ? Effect.STOP_OR_KEEP : Effect.STOP_OR_RESTART));
  }

  /** Such a flow is known by its name, so under another it would run again. */
  private Optional<Edit> editOfFlow(Kind kind) {
    if (!sink.once() || spec.isStream() || kind != Kind.APPEND || earlier().isPresent()) {
      return Optional.empty();
    }
    String what =
        "%s has the rows of a flow that was since renamed or removed, and this one may add them"
            + " again";
    return Optional.of(new Edit(what.formatted(name()), Effect.STOP_OR_RESTART));
  }

  private Optional<Edit> editOfCheckpoint(RunState state, Optional<SinkFingerprint> before) {
    String what = "the stream would start from a new checkpoint, and ";
    if (spec.mode() == Mode.COMPLETE || spec.refresh() == Refresh.FULL) {
      return (before.isPresent() && spec.refresh() != Refresh.FULL) || forbidsReset()
          ? Optional.of(replacing(what + "replace the rows of " + name()))
          : Optional.empty();
    }
    // The run state has the other cases, but it stays behind when a table changes its root or
    // owner.
    if (Kind.of(spec) == Kind.APPEND && earlier().isPresent() && !state.hasRun(sink.key())) {
      what += "add all its rows again to " + name();
      return Optional.of(new Edit(what, Effect.STOP_OR_RESTART, ErrorCode.CHECKPOINT_CONFLICT));
    }
    return Optional.empty();
  }

  /** Of a table from before the record, or from outside, only the last commit tells anything. */
  private Optional<Edit> editOfUnrecorded(RunState state, Kind kind) {
    if (found.isEmpty() || kind != Kind.OVERWRITE || spec.isStream()) {
      return Optional.empty();
    }
    Optional<Boolean> overwrote = found.get().lastWrite().map(last -> last.overwrites());
    boolean wasOverwritten = overwrote.orElse(false) || state.hasOverwritten(sink.key());
    return !wasOverwritten
            && (overwrote.isPresent() || (forbidsReset() && spec.sharing().name().isEmpty()))
        ? Optional.of(replacing(name() + " was not filled by an overwrite so far"))
        : Optional.empty();
  }

  private Edit replacing(String what) {
    return new Edit(
        what,
        Effect.STOP,
        forbidsReset() ? ErrorCode.RESET_FORBIDDEN : ErrorCode.DEFINITION_CHANGED);
  }

  boolean forbidsReset() {
    return found.isPresent() && ResetProperty.forbids(spec.target(), found.get().properties());
  }

  private static String labelOf(Kind kind, boolean isStream) {
    return switch (kind) {
      case APPEND -> isStream ? "a stream" : "a batch that appends";
      case MERGE -> isStream ? "a stream that merges" : "a batch that merges";
      case PARTIAL_OVERWRITE -> "a partial overwrite";
      case OVERWRITE -> isStream ? "a stream in complete mode" : "an overwrite";
    };
  }

  private boolean hasRows() {
    return new StoredRows(session, pipeline, Map.of()).hasRows(sink);
  }

  private Provenance record() {
    return found.flatMap(TargetProvenance.Found::record).orElse(Provenance.UNOWNED);
  }

  private Map<String, SinkFingerprint> entries() {
    return record().nodes();
  }

  private Optional<SinkFingerprint> predecessor() {
    return entries().entrySet().stream()
        .filter(entry -> fellows().noneMatch(other -> other.name().equals(entry.getKey())))
        .map(Map.Entry::getValue)
        .findFirst();
  }

  /** The other flows into the table. */
  private Stream<NodeSpec> fellows() {
    return sink.flowInto().isEmpty()
        ? Stream.empty()
        : pipeline.nodes().stream()
            .filter(other -> !other.name().equals(node.name()))
            .filter(
                other ->
                    other.sinks().stream()
                        .anyMatch(each -> each.flowInto().equals(sink.flowInto())));
  }

  /** A damaged record does not keep its rows from being rebuilt. */
  private Optional<TargetProvenance.Found> find(boolean isRefreshed) {
    try {
      return TargetProvenance.of(session, spec).find();
    } catch (PipelineException failure) {
      if (!isRefreshed || failure.code() != ErrorCode.STATE_INVALID) {
        throw failure;
      }
      return Optional.empty();
    }
  }
}
