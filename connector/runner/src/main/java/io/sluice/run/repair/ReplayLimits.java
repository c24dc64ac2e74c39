package io.sluice.run.repair;

import io.sluice.error.ErrorCode;
import io.sluice.error.PipelineException;
import io.sluice.format.delta.protocol.TableDefinition;
import io.sluice.pipeline.NodeSpec;
import io.sluice.pipeline.NodeWrite;
import io.sluice.pipeline.PipelineSpec;
import io.sluice.pipeline.SourceSpec;
import io.sluice.run.state.RunState;
import io.sluice.run.step.DiscardingWriter;
import io.sluice.spec.Expectation;
import io.sluice.spec.Format;
import io.sluice.spec.OptionTrait;
import io.sluice.spec.SinkKind;
import io.sluice.spec.SinkSpec;
import io.sluice.spec.TargetSpec;
import io.sluice.write.TableUpkeep;
import io.sluice.write.checkpoint.StreamCheckpoint;
import io.sluice.write.quarantine.KeptRejects;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;

/** Refuses a replay that could store a row twice, lose one, or put an old one over a newer. */
public record ReplayLimits(PipelineSpec pipeline, RunState state, NodeRejects rejects) {
  /** The fellows are all the writes whose rejects lie there, this one too. */
  public void check(List<NodeRejects> fellows) {
    checkStore();
    checkSinks();
    checkReaders();
    for (NodeRejects fellow : fellows) {
      String name = fellow.node().name();

      refuseIf(
          state.isPending(fellow.write()) || isUnfinished(fellow),
          "the last run of '%s' was not finished, and the next will judge some of them again"
              .formatted(name),
          "Run it first.");
      refuseIf(
          (fellow.quarantinesRows() || !rejects.quarantinesRows())
              && !treatmentBy(fellow).equals(treatmentBy(rejects)),
          "those of '%s' lie among them, and it has other rules or sinks".formatted(name),
          rebuild());
    }
  }

  private static boolean isUnfinished(NodeRejects fellow) {
    Optional<String> checkpoint = fellow.write().checkpoint();
    return checkpoint.isPresent()
        && StreamCheckpoint.progressAt(fellow.session(), checkpoint.get())
            == StreamCheckpoint.Progress.UNFINISHED;
  }

  private void checkStore() {
    KeptRejects.Store store = rejects.kept().store();
    refuseIf(
        store.target().format() != Format.DELTA,
        "they are plain files, which cannot give up single rows",
        rebuild());
    refuseIf(
        definitionOf(store.target()).filter(TableDefinition::isAppendOnly).isPresent(),
        "their table has delta.appendOnly=true",
        "Unset that property.");
    refuseIf(
        store.rival().isPresent(),
        "those of '%s' lie among them".formatted(store.rival().orElse("")),
        "Give each sink a quarantine of its own.");
    refuseIf(
        rejects.kept().mayRepeat(),
        "its runs replace rows of a sink but not all earlier rejects, which may be outdated or"
            + " repeated",
        "Run it again, which judges its input by today's rules.");
  }

  private void checkSinks() {
    NodeSpec node = rejects.node();
    List<SinkSpec> sinks =
        rejects.kept().sinks().stream().filter(sink -> !sink.isQuarantine()).toList();
    refuseIf(
        node.sinks().stream()
            .allMatch(sink -> DiscardingWriter.isAt(sink) || sink.spec().isQuarantine()),
        "it has no sink for them",
        "Give it one, and run it with --refresh full.");
    refuseIf(
        sinks.isEmpty() || node.writes().stream().anyMatch(this::dropsWhatIsKeptHere),
        "some of its sinks are written apart from its quarantine, and may have seen other rows",
        rebuild());
    for (SinkSpec sink : sinks) {
      refuseIf(
          !sink.equals(sinks.get(0)) && storesRules(sink),
          "a sink other than its first stores rules of its own",
          rebuild());
      refuseIf(
          sink.kind() instanceof SinkKind.Custom,
          "its custom writer may take them for all its rows",
          rebuild());
      refuseIf(
          sink.merge().filter(merge -> merge.sequenceColumns().isEmpty()).isPresent(),
          "it merges without order_by, so they could replace newer rows",
          "Send the rows to its source again. " + rebuild());
    }
  }

  private boolean storesRules(SinkSpec sink) {
    return sink.hasTable()
        && definitionOf(sink.target()).stream()
            .flatMap(table -> table.properties().keySet().stream())
            .anyMatch(OptionTrait.RULE::covers);
  }

  private Optional<TableDefinition> definitionOf(TargetSpec table) {
    return new TableUpkeep(rejects.session(), table).definition();
  }

  /** Beside a quarantine sink, a node's other writes drop the rows that it keeps. */
  private boolean dropsWhatIsKeptHere(NodeWrite other) {
    Set<String> dropping =
        other.first().spec().expectations().stream()
            .filter(rule -> rule.action() == Expectation.Action.DROP)
            .map(Expectation::name)
            .collect(Collectors.toSet());
    return rejects.node().rules().stream()
        .anyMatch(
            rule ->
                rule.action() == Expectation.Action.QUARANTINE && dropping.contains(rule.name()));
  }

  private void checkReaders() {
    for (NodeSpec reader : pipeline.nodes()) {
      refuseIf(
          reader.sources().stream().anyMatch(this::streamsRejects)
              && pipeline.lineageOf(reader.name()).feeds().stream()
                  .anyMatch(
                      feed -> feed.node().equals(rejects.node().name()) && !feed.takesChanges()),
          "'%s' streams from them, and could not go on past rows that leave"
              .formatted(reader.name()),
          "Set skipChangeCommits in its source's reader_kwargs.");
    }
  }

  private boolean streamsRejects(SourceSpec source) {
    return source.isStream()
        && source.origin() instanceof SourceSpec.Table table
        && table.path().equals(rejects.path());
  }

  private static List<Object> treatmentBy(NodeRejects rejects) {
    return List.of(
        Set.copyOf(rejects.kept().rules()),
        rejects.kept().sinks().stream()
            .map(sink -> List.of(sink.target().path(), sink.merge()))
            .toList());
  }

  private String rebuild() {
    return "'run --refresh full --select %s' judges all that its sources have by today's rules."
        .formatted(rejects.node().name());
  }

  private void refuseIf(boolean isRefused, String reason, String remedy) {
    if (isRefused) {
      throw new PipelineException(
          ErrorCode.REPLAY_REFUSED,
          "The rejects of '%s' cannot be replayed: %s.".formatted(rejects.node().name(), reason),
          remedy);
    }
  }
}
