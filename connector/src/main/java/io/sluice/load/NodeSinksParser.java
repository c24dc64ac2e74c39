package io.sluice.load;

import io.sluice.spec.MergeOptions;
import io.sluice.spec.NodeSink;
import io.sluice.spec.SinkOptions;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.stream.Stream;

/** Turns a node's sinks and expectations into the writes that it makes. */
final class NodeSinksParser {
  private final LoadContext context;
  private final Problems problems;
  private final SinkCheck check;
  private final String nodeName;

  NodeSinksParser(LoadContext context, String nodeName) {
    this.context = context;
    this.problems = context.problems();
    this.check = new SinkCheck(problems);
    this.nodeName = nodeName;
  }

  List<NodeSink> parse(Fields node) {
    List<Yaml> rules = node.items("expectations").stream().map(this::checked).toList();
    if (!rules.isEmpty() && node.items("sinks").isEmpty() && !isMisspeltOrMalformed(node)) {
      problems.unsupported(
          rules.get(0).location(),
          "expectations on a node with no sink",
          "Add a sink: rules are checked as rows are written.");
    }
    List<SinkKeys> sinks = new ArrayList<>();
    for (Yaml sink : node.items("sinks")) {
      problems.mapping(sink, "a sink").ifPresent(keys -> sinks.add(new SinkKeys(keys, context)));
    }
    Optional<SinkKeys> first = sinks.stream().filter(sink -> !isQuarantine(sink)).findFirst();
    Optional<SinkKeys> quarantine =
        sinks.stream().filter(sink -> first.isPresent() && isQuarantine(sink)).findFirst();
    quarantine.ifPresent(sinks::remove);

    List<NodeSink> writes = new ArrayList<>();
    for (SinkKeys sink : sinks) {
      boolean isFirst = first.equals(Optional.of(sink));
      // With a quarantine sink the rejects are kept there, not once more beside every other sink.
      boolean drops = quarantine.isPresent() && !isFirst && !isQuarantine(sink);
      complete(sink, drops ? rules.stream().map(NodeSinksParser::dropping).toList() : rules);
      if (isFirst && quarantine.isPresent()) {
        withQuarantine(sink, quarantine.get()).ifPresent(writes::add);
      } else {
        check.check(sink).ifPresent(writes::add);
      }
    }
    return writes;
  }

  private void complete(SinkKeys sink, List<Yaml> nodeRules) {
    if (MergeOptions.IMPLYING_MERGE.stream().allMatch(option -> sink.get(option.key()).isEmpty())) {
      sink.putDefault("mode", "overwrite");
    }
    sink.putDefault("pipeline_name", context.pipelineName());
    sink.putDefault("node_name", nodeName);
    List<Yaml> rules = new ArrayList<>(nodeRules);
    sink.remove("expectations")
        .ifPresent(
            own -> problems.items(own, "'expectations'").forEach(r -> rules.add(checked(r))));
    if (!rules.isEmpty()) {
      Yaml last = rules.get(rules.size() - 1);
      sink.put("expectations", last.location(), new Yaml.Sequence(rules, last.location()));
    }
  }

  /** One write fills both tables, so the input is scanned once. */
  private Optional<NodeSink> withQuarantine(SinkKeys sink, SinkKeys quarantine) {
    quarantine.remove("is_quarantine");
    if (quarantine.get("path").isEmpty()) {
      check.check(quarantine); // Says why it has no target.
      return check.check(sink);
    }
    for (Yaml.Entry entry : quarantine.entries()) {
      if (!belongsToWholeWrite(entry.key())) {
        sink.put("quarantine." + entry.key(), entry.location(), entry.value());
      } else if (entry.value() instanceof Yaml.Text text && !agrees(sink, entry.key(), text)) {
        problems.unsupported(
            entry.location(),
            "a quarantine sink whose '%s' differs from its node's first sink"
                .formatted(entry.key()),
            "Remove it: the quarantine has that sink's mode and owner.");
      } else if (entry.value() instanceof Yaml.Sequence) {
        problems.invalid(
            entry.location(), "'%s' must be text".formatted(entry.key()), "Remove it.");
      }
    }
    Optional<NodeSink> write = check.check(sink);
    if (write.filter(checked -> !checked.spec().quarantinesRows()).isPresent()) {
      problems.invalid(
          quarantine.location(),
          "the node has a quarantine sink, but no rule quarantines rows",
          "Add an expectation with 'action: quarantine'.");
    }
    return write;
  }

  private Yaml checked(Yaml rule) {
    return check.acceptsRule(rule) ? rule : new Yaml.Refused(rule.location());
  }

  private static boolean agrees(SinkKeys sink, String key, Yaml.Text value) {
    return sink.has(key, value.text().strip())
        || (key.equalsIgnoreCase("mode")
            && sink.get("mode").isEmpty()
            && value.text().strip().equalsIgnoreCase("merge"))
        || (key.equalsIgnoreCase("as_stream") && value.text().equalsIgnoreCase("false"));
  }

  private static boolean belongsToWholeWrite(String key) {
    String firstWord = key.toLowerCase(Locale.ROOT).replaceFirst("\\..*", "");
    return Stream.of(
            SinkOptions.MODE,
            SinkOptions.REFRESH,
            SinkOptions.FULL_REFRESH,
            SinkOptions.RESET_MODE,
            SinkOptions.AS_STREAM,
            SinkOptions.SHARED)
        .anyMatch(option -> option.key().equals(firstWord));
  }

  private static boolean isMisspeltOrMalformed(Fields node) {
    return node.mentions("sinks") && !(node.get("sinks").orElse(null) instanceof Yaml.Sequence);
  }

  private static boolean isQuarantine(SinkKeys sink) {
    return sink.has("is_quarantine", "true");
  }

  private static Yaml dropping(Yaml rule) {
    if (!(rule instanceof Yaml.Mapping fields)) {
      return rule;
    }
    List<Yaml.Entry> entries = new ArrayList<>(fields.entries());
    entries.replaceAll(
        entry ->
            entry.key().equalsIgnoreCase("action")
                    && entry.value() instanceof Yaml.Text action
                    && action.text().equalsIgnoreCase("quarantine")
                ? new Yaml.Entry(
                    "action", entry.location(), new Yaml.Text("drop", entry.location()))
                : entry);
    return new Yaml.Mapping(entries, rule.location());
  }
}
