package io.sluice.load;

import io.sluice.error.ErrorCode;
import io.sluice.error.PipelineException;
import io.sluice.error.Refusals;
import io.sluice.error.Suggestions;
import io.sluice.spec.Format;
import io.sluice.spec.Location;
import io.sluice.spec.Mode;
import io.sluice.spec.NodeSink;
import io.sluice.spec.Option;
import io.sluice.spec.SinkOptions;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Has the connector's own parser judge a sink, and gives each of its refusals a line. */
record SinkCheck(Problems problems) {
  private static final String ANY_PATH = "/table";
  private static final Pattern PYTHON = Pattern.compile("(?<![\\w.])(col|lit|(F|nw|pl)\\.\\w+)\\(");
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

  /** Whether the connector accepts this entry of an {@code expectations} list. */
  boolean acceptsRule(Yaml rule) {
    Optional<String> json = SinkKeys.optionValue(new Yaml.Sequence(List.of(rule), rule.location()));
    if (json.isEmpty()) {
      return false;
    }
    Map<String, String> options = Map.of("path", ANY_PATH, "expectations", json.get());
    Optional<PipelineException> refusal = refusal(options);
    if (refusal.isPresent()) {
      report(rule.location(), refusal.get(), options);
      return false;
    }
    String sql = SinkParser.parse(options, Mode.OVERWRITE).expectations().get(0).sql();
    if (PYTHON.matcher(SqlMask.of(sql)).find()) {
      problems.unsupported(rule.location(), "rules written in Python", "Write it in SQL.");
      return false;
    }
    return true;
  }

  /**
   * The parser stops at its first refusal and knows no lines. So the key at fault is found as the
   * one without which that refusal goes away, and the rest is judged again without it.
   */
  Optional<NodeSink> check(SinkKeys sink) {
    Map<String, String> options = sink.options();
    boolean whole = options.size() == sink.entries().size();
    boolean explained = sink.get("path").isPresent();
    boolean hasTarget = options.putIfAbsent("path", ANY_PATH) != null;
    for (Optional<PipelineException> refusal = refusal(options);
        refusal.isPresent();
        refusal = refusal(options)) {
      Optional<String> key = keyAtFault(sink, options, refusal.get());
      Location location = key.map(sink::locationOf).orElse(sink.location());
      Optional<String> meant = key.flatMap(each -> Suggestions.nearest(each, ALL_KEYS));
      if (refusal.get().code() == ErrorCode.OPTION_UNKNOWN
          && meant.filter(SinkKeys.RUNNER_KEYS::contains).isPresent()) {
        problems.add(
            location,
            ErrorCode.OPTION_UNKNOWN,
            "'%s' is not an option".formatted(key.orElseThrow()),
            "Did you mean '%s'?".formatted(meant.get()));
      } else if (whole || INDEPENDENT.contains(refusal.get().code())) {
        report(location, refusal.get(), options);
      }
      whole = false;
      explained |= meant.filter(List.of("path", "table_name")::contains).isPresent();
      explained |= key.filter("pipeline_view_name"::equalsIgnoreCase).isPresent();
      if (key.isEmpty()) {
        break;
      }
      options.remove(key.get());
    }
    if (!explained) {
      problems.invalid(sink.location(), "a sink has no target", "Give it a path or a table_name.");
    }
    return whole && hasTarget
        ? Optional.of(
            new NodeSink(sink.location(), options, SinkParser.parse(options, Mode.OVERWRITE)))
        : Optional.empty();
  }

  private static Optional<String> keyAtFault(
      SinkKeys sink, Map<String, String> options, PipelineException refusal) {
    // Of two keys that conflict, the later one is blamed.
    return options.keySet().stream()
        .filter(key -> !key.equalsIgnoreCase("path"))
        .filter(
            key -> {
              Map<String, String> others = new TreeMap<>(options);
              others.remove(key);
              return refusal(others)
                  .filter(next -> next.problem().equals(refusal.problem()))
                  .isEmpty();
            })
        .max(
            Comparator.comparing((String key) -> refusal.problem().contains("'" + key + "'"))
                .thenComparing(key -> sink.locationOf(key).line()));
  }

  private static Optional<PipelineException> refusal(Map<String, String> options) {
    try {
      checkRunnable(WriteParser.valuesOf(options, ""));
      SinkParser.parse(options, Mode.OVERWRITE);
      return Optional.empty();
    } catch (PipelineException refused) {
      return Optional.of(refused);
    }
  }

  /** The runner orders and reads back nodes by their Delta tables, so it takes no other sinks. */
  private static void checkRunnable(OptionValues values) {
    String remedy = "Write a Delta table; the connector has the other sinks.";
    values.refuse(
        List.of(
            SinkOptions.VIEW_NAME,
            SinkOptions.SINKS,
            SinkOptions.CUSTOM_WRITER,
            SinkOptions.CUSTOM_WRITER_ARGUMENT,
            SinkOptions.CHECKPOINT_PATH),
        ErrorCode.UNSUPPORTED,
        "is not supported in a pipeline",
        remedy);
    OptionValues quarantine =
        new OptionValues(values.family(SinkOptions.QUARANTINE), "quarantine.", values.refusals());
    for (OptionValues table : List.of(values, quarantine)) {
      Format format = table.valueOf(SinkOptions.FORMAT);
      if (format != Format.DELTA) {
        throw values
            .refusals()
            .of(
                ErrorCode.UNSUPPORTED,
                "format '%s' is not supported in a pipeline".formatted(format.label()),
                remedy);
      }
    }
  }

  /** The line says which sink is meant, so the target is cut from the message. */
  private void report(Location location, PipelineException refusal, Map<String, String> options) {
    String target = "'%s': ".formatted(new Refusals(options.getOrDefault("path", "")).target());
    String problem = refusal.problem();
    int start = problem.contains(target) ? problem.indexOf(target) + target.length() : 0;
    problems.add(
        location,
        refusal.code(),
        problem.substring(start).replaceFirst("\\.$", ""),
        refusal.remedy());
  }
}
