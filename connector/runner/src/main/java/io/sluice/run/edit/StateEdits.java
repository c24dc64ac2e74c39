package io.sluice.run.edit;

import io.sluice.error.ErrorCode;
import io.sluice.provenance.QueryFingerprint;
import io.sluice.provenance.QueryFingerprint.Operator;
import io.sluice.provenance.SinkFingerprint;
import io.sluice.provenance.Source;
import io.sluice.run.edit.Edit.Effect;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * The edits that a stream's checkpoint cannot follow. Spark matches offsets and state to a query by
 * their position, and checks no more than their types.
 *
 * @param before what the checkpoint was started with
 * @param takesRowsTwice whether all sinks merge by a sequence, so that reading again does no harm
 */
record StateEdits(SinkFingerprint before, SinkFingerprint now, boolean takesRowsTwice) {
  List<Edit> find() {
    List<Edit> edits = new ArrayList<>(ofSources().stream().toList());
    if (!edits.isEmpty() || QueryEdits.onlySchemeDiffers(before, now)) {
      return edits;
    }
    List<Operator> old = before.query().state();
    List<Operator> state = now.query().state();
    if (!kindsOf(old).equals(kindsOf(state))) {
      String what = "the stream kept the state of %s, and now needs that of %s";
      return List.of(new Edit(what.formatted(kindsOf(old), kindsOf(state)), Effect.STOP));
    }
    for (int index = 0; index < state.size() && edits.isEmpty(); index++) {
      ofOperator(old.get(index), state.get(index)).ifPresent(edits::add);
    }
    if (!state.isEmpty()) {
      QueryEdits.settingsThatDiffer(before.query(), now.query())
          .filter(key -> key.endsWith("timeZone"))
          .forEach(key -> edits.add(new Edit(key + " changed", Effect.STOP_OR_KEEP)));
      if (!before.outputMode().equals(now.outputMode())) {
        String what = "its output mode was %s, and is now %s";
        edits.add(new Edit(what.formatted(before.outputMode(), now.outputMode()), Effect.STOP));
      }
    }
    return edits;
  }

  private Optional<Edit> ofSources() {
    List<Source> old = before.query().streams();
    List<Source> sources = now.query().streams();
    List<Integer> changed =
        IntStream.range(0, Math.min(old.size(), sources.size()))
            .filter(index -> !old.get(index).isSameAs(sources.get(index)))
            .boxed()
            .toList();
    if (changed.isEmpty() && old.size() == sources.size()) {
      return Optional.empty();
    }
    Effect effect = Effect.STOP;
    if (old.size() == sources.size()
        && changed.stream().allMatch(at -> isKafka(old.get(at)) && isKafka(sources.get(at)))) {
      effect = Effect.STOP_OR_KEEP; // Its offsets go by topic.
    } else if (before.query().state().isEmpty()
        && now.query().state().isEmpty()
        && (takesRowsTwice
            || old.stream().noneMatch(own -> sources.stream().anyMatch(own::isSameAs)))) {
      effect = Effect.STOP_OR_RESTART;
    }
    String what = "the stream has read %s so far, and now reads %s";
    return Optional.of(
        new Edit(
            what.formatted(namesOf(old), namesOf(sources)), effect, ErrorCode.CHECKPOINT_CONFLICT));
  }

  private Optional<Edit> ofOperator(Operator old, Operator operator) {
    String kind = operator.kind();
    // Across versions of Spark, a hash can differ where the state does not.
    Effect ofLayout =
        before.query().scheme().equals(now.query().scheme()) ? Effect.STOP : Effect.STOP_OR_KEEP;
    if (!old.keys().equals(operator.keys())) {
      String part = kind.startsWith("join") ? "the condition or type" : "the keys";
      return Optional.of(new Edit("%s of its %s changed".formatted(part, kind), ofLayout));
    }
    if (!old.values().equals(operator.values())) {
      String part = kind.startsWith("join") ? "columns" : "aggregates";
      String what = "the %s that its %s keeps, or their order, changed";
      return Optional.of(new Edit(what.formatted(part, kind), ofLayout));
    }
    if (!old.input().equals(operator.input()) || !hasSameLookups(old, operator)) {
      String what =
          "a filter or join that decides which rows its %s gets changed, and its state has the"
              + " earlier ones";
      return Optional.of(new Edit(what.formatted(kind), Effect.STOP_OR_KEEP));
    }
    return Optional.empty();
  }

  private boolean hasSameLookups(Operator old, Operator operator) {
    QueryFingerprint earlier = before.query();
    return old.lookups().equals(operator.lookups())
        && operator.lookups().stream()
            .allMatch(at -> earlier.lookups().get(at).isSameAs(now.query().lookups().get(at)));
  }

  private static boolean isKafka(Source source) {
    return source.kind().equals(Source.KAFKA);
  }

  private static String kindsOf(List<Operator> state) {
    return state.isEmpty()
        ? "no operator"
        : state.stream().map(Operator::kind).collect(Collectors.joining(" and "));
  }

  static String namesOf(List<Source> sources) {
    return sources.isEmpty()
        ? "nothing"
        : sources.stream().map(Source::name).collect(Collectors.joining(" and "));
  }
}
