package io.sluice.run.edit;

import io.sluice.error.ErrorCode;
import io.sluice.error.PipelineException;
import io.sluice.options.StoredOptions;
import io.sluice.pipeline.NodeSpec;
import io.sluice.provenance.Stamp;
import io.sluice.run.edit.Edit.Effect;
import io.sluice.run.state.NodeFailure;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** What has changed in one write of a node, and what a run does about it. */
public final class Verdict {
  private final NodeSpec node;
  private final List<SinkHistory> sinks;
  private final List<Stamp> stamps;
  private final List<Edit> edits;
  private final boolean followsBatch;

  Verdict(
      NodeSpec node,
      List<SinkHistory> sinks,
      List<Stamp> stamps,
      List<Edit> edits,
      boolean followsBatch) {
    this.node = node;
    this.sinks = sinks;
    this.stamps = stamps;
    this.edits = edits;
    this.followsBatch = followsBatch;
  }

  /** For each sink, what its next commit is to record. */
  public List<Stamp> stamps() {
    return stamps;
  }

  /** Throws if the run may not go on. */
  public void check(boolean keepsRows) {
    List<Edit> stops = edits.stream().filter(edit -> edit.stops(keepsRows)).toList();
    if (stops.isEmpty()) {
      return;
    }
    boolean isForbidden = sinks.stream().anyMatch(SinkHistory::forbidsReset);
    String refresh = "'run --refresh full --select %s' rebuilds the node".formatted(node.name());
    String remedy =
        isForbidden
            ? "Undo the edit, or write another table: this one has %s=false. Once that is true, %s."
                .formatted(ResetProperty.KEY, refresh)
            : "Undo the edit; or %s from what its sources still hold.".formatted(refresh);
    if (stops.stream().allMatch(Edit::isKeepable)) {
      remedy +=
          " 'run --keep-rows --select %s' keeps the earlier rows as they are%s."
              .formatted(node.name(), restarts() ? ", and adds all that the sources hold now" : "");
    }
    throw new NodeFailure(
        node.location(),
        new PipelineException(
            stops.stream().max(Comparator.comparing(Edit::effect)).orElseThrow().code(),
            "It no longer fits what it has built: %s.".formatted(listed(stops)),
            remedy));
  }

  /** Whether a stream that may go on needs a new checkpoint for that. */
  public boolean restarts() {
    return followsBatch || edits.stream().anyMatch(edit -> edit.effect() == Effect.STOP_OR_RESTART);
  }

  /** Each change with its result, for a plan and the event log. */
  public List<String> changes(boolean keepsRows) {
    List<String> changes = new ArrayList<>();
    boolean stops = edits.stream().anyMatch(edit -> edit.stops(keepsRows));
    for (Edit edit : edits) {
      if (edit.stops(keepsRows)) {
        changes.add(edit.what() + ": a run stops");
      } else if (edit.effect() != Effect.NONE && !stops) {
        changes.add(edit.what() + ": it holds for new rows");
      } else if (!stops) {
        boolean replaces = node.sinks().stream().allMatch(sink -> !sink.accumulates());
        changes.add(edit.what() + (replaces ? ": the rows are rebuilt" : ": the run goes on"));
      }
    }
    changes.addAll(removals());
    return changes;
  }

  /** What a run says, the one time that it goes on past these edits. */
  public List<String> notices() {
    List<String> notices = new ArrayList<>(removals());
    List<Edit> forNewRows = edits.stream().filter(edit -> edit.effect() != Effect.NONE).toList();
    if (!forNewRows.isEmpty()) {
      notices.add(
          ("it was edited (%s). That holds for new rows; 'run --refresh full --select %s' would"
                  + " rebuild the earlier ones too")
              .formatted(listed(forNewRows), node.name()));
    }
    return notices;
  }

  /** Whether a rule or option that the table still stores will be gone when the node writes. */
  public boolean removesStoredOption() {
    return sinks.stream()
        .flatMap(sink -> sink.removedProperties().stream())
        .anyMatch(StoredOptions::isStorable);
  }

  /** Before the write, so that a rule which was removed judges no further row. */
  public void unsetRemovedProperties() {
    sinks.forEach(SinkHistory::unsetRemovedProperties);
  }

  /** After a stream has caught up: if it had no batch, no commit has recorded the edit. */
  public void record() {
    IntStream.range(0, stamps.size()).forEach(index -> sinks.get(index).record(stamps.get(index)));
  }

  /** A failure that this node would have in its turn, as a stop, if only a refresh cures it. */
  public Optional<NodeFailure> asStop(PipelineException error) {
    boolean misfits =
        error.code() == ErrorCode.SCHEMA_MISMATCH
            || error.code() == ErrorCode.MERGE_STATE_CONFLICT
            || error.code() == ErrorCode.CHECKPOINT_CONFLICT
            || error.code() == ErrorCode.LAYOUT_INVALID;
    if (!misfits || sinks.stream().noneMatch(SinkHistory::exists)) {
      return Optional.empty();
    }
    String remedy =
        "%s 'run --refresh full --select %s' rebuilds the node."
            .formatted(error.remedy(), node.name());
    return Optional.of(
        new NodeFailure(
            node.location(), new PipelineException(error.code(), error.problem(), remedy, error)));
  }

  private List<String> removals() {
    List<String> texts = new ArrayList<>();
    for (SinkHistory sink : sinks) {
      for (String key : sink.removedProperties()) {
        String result =
            SinkHistory.isPermanent(key)
                ? "it stays on %s, whose files depend on it"
                : "it is removed from %s";
        texts.add("property %s is no longer set: %s".formatted(key, result.formatted(sink.name())));
      }
    }
    return texts;
  }

  private static String listed(List<Edit> edits) {
    return edits.stream().map(Edit::what).collect(Collectors.joining("; "));
  }
}
