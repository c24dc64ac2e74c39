package io.sluice.definition.node;

import io.sluice.definition.python.LaktoryCalls;
import io.sluice.definition.yaml.Problems;
import io.sluice.definition.yaml.Yaml;
import io.sluice.error.ErrorCode;
import io.sluice.error.Location;
import io.sluice.error.PipelineException;
import io.sluice.error.Suggestions;
import io.sluice.options.ExpectationParser;
import io.sluice.options.WriteContext;
import io.sluice.options.WriteParser;
import io.sluice.spec.Expectation;
import io.sluice.spec.Mode;
import io.sluice.spec.Option;
import io.sluice.spec.SinkOptions;
import io.sluice.spec.TableDirectory;
import io.sluice.spec.WriteSpec;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

/**
 * Has the connector's own parser judge a sink, and gives each of its refusals a line.
 *
 * @param isStream whether the node streams
 */
record SinkCheck(Problems problems, boolean isStream) {
  private static final String ANY_PATH = "/table";
  private static final List<String> TARGET_KEYS =
      List.of("path", "table_name", "pipeline_view_name", "custom_writer");

  /** Each key that is tried, and each error, costs a parse of all the options. */
  private static final int MOST_TRIES = 50;

  private static final List<String> ALL_KEYS =
      Stream.concat(
              SinkOptions.GROUPS.stream()
                  .flatMap(group -> group.options().stream())
                  .map(Option::key),
              SinkKeys.RUNNER_KEYS.stream())
          .toList();

  /** Errors about one key. The others may only follow from a key that was taken out. */
  private static final Set<ErrorCode> INDEPENDENT =
      Set.of(ErrorCode.OPTION_UNKNOWN, ErrorCode.OPTION_INVALID, ErrorCode.UNSUPPORTED);

  /** An entry of an {@code expectations} list, if the connector accepts it. */
  Optional<Expectation> rule(Yaml rule) {
    return rule(rule, refusal -> refusal);
  }

  /** Reports one that neither the connector nor Python takes. */
  void refuseRule(Yaml rule, PipelineException inPython) {
    rule(
        rule,
        refusal ->
            new PipelineException(
                refusal.code(),
                refusal.problem(),
                LaktoryCalls.remedy(refusal.remedy(), inPython)));
  }

  private Optional<Expectation> rule(Yaml rule, UnaryOperator<PipelineException> reworded) {
    return SinkKeys.optionValue(new Yaml.Sequence(List.of(rule), rule.location()))
        .map(json -> Map.of("path", ANY_PATH, "expectations", json))
        .flatMap(
            options ->
                judge(
                    rule.location(),
                    options,
                    () -> {
                      try {
                        return new ExpectationParser(WriteParser.valuesOf(options, ""))
                            .parse()
                            .get(0);
                      } catch (PipelineException refusal) {
                        throw reworded.apply(refusal);
                      }
                    }));
  }

  /** For options that have no lines of their own. */
  Optional<WriteSpec> whole(Location location, Map<String, String> options) {
    return judge(location, options, () -> parse(options));
  }

  private <T> Optional<T> judge(Location location, Map<String, String> options, Supplier<T> parse) {
    try {
      return Optional.of(parse.get());
    } catch (PipelineException refusal) {
      report(location, refusal, options);
      return Optional.empty();
    }
  }

  /**
   * The parser stops at its first refusal and knows no lines. So the key at fault is found as the
   * one without which that refusal goes away, and the rest is judged again without it.
   */
  Optional<WriteSpec> check(SinkKeys sink) {
    Map<String, String> options = sink.options();
    boolean whole = options.size() == sink.entries().size();
    boolean explained = sink.hasTarget();
    if (!explained || sink.get("path").isPresent()) {

      options.putIfAbsent("path", ANY_PATH);
    }
    for (int round = 0; round < MOST_TRIES; round++) {
      PipelineException refusal;
      try {
        WriteSpec write = parse(options);
        if (whole && sink.hasTarget()) {
          return Optional.of(write);
        }
        break;
      } catch (PipelineException refused) {
        refusal = refused;
      }
      Optional<String> key = keyAtFault(sink, options, refusal);
      Location location = key.map(sink::locationOf).orElse(sink.location());
      Optional<String> meant = key.flatMap(each -> Suggestions.nearest(each, ALL_KEYS));
      if (refusal.code() == ErrorCode.OPTION_UNKNOWN
          && meant.filter(SinkKeys.RUNNER_KEYS::contains).isPresent()) {
        problems.add(
            location,
            ErrorCode.OPTION_UNKNOWN,
            "'%s' is not an option".formatted(key.orElseThrow()),
            "Did you mean '%s'?".formatted(meant.get()));
      } else if (whole || INDEPENDENT.contains(refusal.code())) {
        report(location, refusal, options);
      }
      whole = false;
      explained |= meant.filter(TARGET_KEYS::contains).isPresent();
      if (key.isEmpty()) {
        break;
      }
      options.remove(key.get());
    }
    if (!explained) {
      problems.invalid(sink.location(), "a sink has no target", "Give it a path or a table_name.");
    }
    return Optional.empty();
  }

  private Optional<String> keyAtFault(
      SinkKeys sink, Map<String, String> options, PipelineException refusal) {
    // Of two keys that conflict, the later one is blamed.
    return options.keySet().stream()
        .filter(key -> !key.equalsIgnoreCase("path"))
        .sorted(
            Comparator.comparing((String key) -> refusal.problem().contains("'" + key + "'"))
                .thenComparing(key -> !key.toLowerCase(Locale.ROOT).contains("metadata."))
                .thenComparing(key -> sink.locationOf(key).line())
                .reversed())
        .limit(MOST_TRIES)
        .filter(
            key -> {
              Map<String, String> others = new TreeMap<>(options);
              others.remove(key);
              problems.budget().spendLittle(others.size(), sink.location());
              return !isRefusedFor(others, refusal.problem());
            })
        .findFirst();
  }

  private boolean isRefusedFor(Map<String, String> options, String problem) {
    try {
      parse(options);
      return false;
    } catch (PipelineException refusal) {
      return refusal.problem().equals(problem);
    }
  }

  private WriteSpec parse(Map<String, String> options) {
    return WriteParser.parse(
        options,
        isStream ? WriteParser.streamFor(options) : WriteContext.batch(Mode.APPEND),
        TableDirectory.NONE);
  }

  /** The line says which sink is meant, so the target is cut from the message. */
  private void report(Location location, PipelineException refusal, Map<String, String> options) {
    String target = "'%s': ".formatted(WriteParser.refusalsOf(options).target());
    String problem = refusal.problem();
    int start = problem.contains(target) ? problem.indexOf(target) + target.length() : 0;
    problems.add(
        location,
        refusal.code(),
        problem.substring(start).replaceFirst("\\.$", ""),
        refusal.remedy());
  }
}
