package io.sluice.frontend.plumber;

import io.sluice.definition.yaml.Fields;
import io.sluice.definition.yaml.Problems;
import io.sluice.definition.yaml.Yaml;
import io.sluice.error.Location;
import io.sluice.name.Names;
import io.sluice.pipeline.BuiltInStep;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.IntFunction;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Turns the rules of a schema transform into steps: renames, then casts, then the choice of
 * columns.
 */
final class PlumberColumnRules {
  private static final Pattern RULE =
      Pattern.compile(
          "([\\p{L}\\p{N}_$]++)\\s*+(?:->\\s*+([\\p{L}\\p{N}_]++)\\s*+)?(?::\\s*+(\\S.*+))?");
  private static final Fields.Keys FILE =
      Fields.Keys.of(
          "a file of column rules",
          "columns column_mapping type_casting enforcement name version description");

  private final Map<String, Yaml.Text> renames = new LinkedHashMap<>();
  private final Map<String, Yaml.Text> casts = new LinkedHashMap<>();
  private final Set<String> kept = new LinkedHashSet<>();
  private final PlumberNode node;
  private final PlumberContext context;
  private final Problems problems;

  PlumberColumnRules(PlumberNode node, PlumberContext context) {
    this.node = node;
    this.context = context;
    this.problems = context.problems();
  }

  void add() {
    Fields keys = node.action().keys();
    if (keys.mentions("schema_file")) {
      keys.forbid("schema_inline", "cannot stand beside 'schema_file'");
      keys.text("schema_file").ifPresent(path -> readFile(context.yaml(node.action(), path)));
    } else {
      keys.requiredText("schema_inline", "Give it rules such as 'a -> b: INT', or a 'schema_file'.")
          .ifPresent(this::readInline);
    }
    renames.forEach(
        (old, name) ->
            node.call(
                new Yaml.Text("withColumnRenamed", name.location()),
                List.of(word(old, name.location()), word(name.text(), name.location())),
                List.of()));
    casts.forEach(
        (column, type) -> {
          String sql = "CAST(%s AS %s)".formatted(Names.quoted(column), type.text());
          node.withColumn(
              column, word("F.expr(%s)".formatted(Names.literal(sql)), type.location()));
        });
    if (keys.choice("enforcement", List.of("strict", "permissive")).equals(Optional.of("strict"))) {
      node.add(
          new BuiltInStep.KeepColumns(
              keys.location(),
              kept.stream().map(problems.marks()::reveal).toList(),
              List.copyOf(context.metadata().names())));
    }
  }

  private void readInline(Yaml.Text rules) {
    Yaml structured = context.files().inline(rules);
    if (Stream.of("columns", "column_mapping", "type_casting")
        .flatMap(key -> structured.at(key).stream())
        .anyMatch(value -> !(value instanceof Yaml.Text))) {
      readFile(structured);
      return;
    }
    IntFunction<Location> locations = rules.locations();
    Pattern.compile("(?m)^[ \\t]*[^#\\s].*")
        .matcher(rules.text())
        .results()
        .forEach(line -> readRule(new Yaml.Text(line.group(), locations.apply(line.start()))));
  }

  private void readFile(Yaml content) {
    Fields file = Fields.of(content, FILE, problems).orElse(null);
    if (file == null) {
      return;
    }
    if (file.mentions("columns")) {
      file.forbid(List.of("column_mapping", "type_casting"), "cannot stand beside 'columns'");
    } else if (!file.mentions("column_mapping") && !file.mentions("type_casting")) {
      file.required("columns", "List rules such as 'a -> b: INT'.");
    }
    file.get("enforcement")
        .map(Yaml::location)
        .ifPresent(at -> problems.notice(at, "'enforcement' counts only on the action"));
    for (Yaml rule : file.items("columns")) {
      problems.text(asWritten(rule), "a rule").ifPresent(this::readRule);
    }
    for (Yaml.Entry entry : file.entries("column_mapping")) {
      problems.text(entry.value(), "a column's new name").ifPresent(to -> rename(entry.key(), to));
    }
    for (Yaml.Entry entry : file.entries("type_casting")) {
      problems.text(entry.value(), "a type").ifPresent(type -> cast(entry.key(), type));
    }
  }

  /** Without quotes, YAML takes a rule with a type for a map. */
  private static Yaml asWritten(Yaml rule) {
    return rule instanceof Yaml.Mapping pair
            && pair.entries().size() == 1
            && pair.entries().get(0).value() instanceof Yaml.Text type
        ? type.withText(pair.entries().get(0).key() + ": " + type.text())
        : rule;
  }

  private void readRule(Yaml.Text rule) {
    Matcher parts = RULE.matcher(rule.text().strip());
    if (!parts.matches()) {
      problems.invalid(
          rule.location(),
          "'%s' is no column rule".formatted(rule.text().strip()),
          "Write 'a -> b: INT', 'a -> b', 'a: INT' or 'a'.");
      return;
    }
    String name = Objects.requireNonNullElse(parts.group(2), parts.group(1));
    if (parts.group(2) != null) {
      rename(parts.group(1), word(name, rule.location()));
    }
    if (parts.group(3) != null) {
      cast(name, word(parts.group(3), rule.location()));
    }
    kept.add(name);
  }

  private void rename(String old, Yaml.Text name) {
    if (renames.put(old, name) != null || !kept.add(name.text())) {
      problems.invalid(
          name.location(),
          "'%s' or '%s' is in an earlier rule too".formatted(old, name.text()),
          "Rename each column once, to a name of its own.");
    }
  }

  private void cast(String column, Yaml.Text type) {
    kept.add(column);
    if (casts.put(column, type) != null) {
      problems.invalid(type.location(), "'%s' is cast twice".formatted(column), "Keep one rule.");
    }
  }

  private static Yaml.Text word(String text, Location location) {
    return new Yaml.Text(text, location, Yaml.Trait.STRING);
  }
}
