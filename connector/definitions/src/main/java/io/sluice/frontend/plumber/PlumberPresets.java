package io.sluice.frontend.plumber;

import io.sluice.definition.yaml.Fields;
import io.sluice.definition.yaml.Problems;
import io.sluice.definition.yaml.Yaml;
import io.sluice.error.Location;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;

/** The presets of a Lakehouse Plumber project, and what they do to an action. */
final class PlumberPresets {
  private static final Fields.Keys PRESET =
      PlumberValues.keys("a preset", "name version description author extends defaults");
  private static final List<String> SUFFIXES = List.of("schema_suffix", "database_suffix");

  private static final Set<String> ADDING = Set.of("operational_metadata");

  private final Map<String, Fields> byName = new TreeMap<>();
  private final Problems problems;

  PlumberPresets(PlumberFiles files, Problems problems) {
    this.problems = problems;
    for (String path : files.yamlUnder("presets")) {
      for (Yaml document : files.documents(path)) {
        Fields.of(document, PRESET, problems)
            .ifPresent(preset -> register(preset, "preset", byName, problems));
      }
    }
  }

  /** Keeps a preset or a blueprint under its {@code name}. */
  static void register(
      Fields definition, String kind, Map<String, Fields> known, Problems problems) {
    definition
        .requiredText("name", "Name it.")
        .ifPresent(
            name -> {
              Fields first = known.putIfAbsent(name.text(), definition);
              if (first != null) {
                problems.invalid(
                    name.location(),
                    "%s already has a %s named '%s'".formatted(first.location(), kind, name.text()),
                    "Give each its own name.");
              }
            });
  }

  static Optional<Fields> find(
      Yaml.Text name, String kind, Map<String, Fields> known, Problems problems) {
    if (!known.containsKey(name.text())) {
      problems.invalid(
          name.location(),
          "there is no %s '%s'".formatted(kind, name.text()),
          Problems.didYouMean(name.text(), known.keySet())
              + "It is named by the 'name' in its file under %ss/.".formatted(kind));
    }
    return Optional.ofNullable(known.get(name.text()));
  }

  /** Their {@code defaults} together; a later one wins, but operational columns add up. */
  Yaml defaultsOf(List<Yaml.Text> names, Location user) {
    Yaml all = new Yaml.Mapping(List.of(), user);
    for (Yaml.Text name : names) {
      all = PlumberValues.merged(all, defaultsOf(name, new LinkedHashSet<>()), ADDING);
      problems.budget().spendOn(all);
    }
    return all;
  }

  /**
   * In a source or a write target the preset wins, as it does in the code that Plumber generates.
   */
  static Yaml apply(Yaml defaults, Yaml action) {
    return switch (PlumberValues.wordAt(action, "type")) {
      case "load" -> applyTo("source", "load_actions", defaults, action);
      case "write" -> applyTo("write_target", "write_actions", defaults, action);
      case "transform" ->
          PlumberValues.at(
                  defaults, "transform_actions", PlumberValues.wordAt(action, "transform_type"))
              .filter(Yaml.Mapping.class::isInstance)
              .<Yaml>map(
                  usual ->
                      new Yaml.Mapping(
                          ((Yaml.Mapping) PlumberValues.merged(usual, action)).entries(),
                          action.location()))
              .orElse(action);
      default -> action;
    };
  }

  private static Yaml applyTo(String key, String section, Yaml defaults, Yaml action) {
    if (!(action instanceof Yaml.Mapping keys
        && keys.get(key).orElse(null) instanceof Yaml.Mapping own
        && PlumberValues.at(defaults, section, PlumberValues.wordAt(own, "type")).orElse(null)
            instanceof Yaml.Mapping preset)) {
      return action;
    }
    Yaml.Mapping merged =
        (Yaml.Mapping)
            PlumberValues.merged(own, PlumberValues.without(preset, Set.copyOf(SUFFIXES)));
    String suffix =
        SUFFIXES.stream()
            .map(name -> PlumberValues.wordAt(preset, name))
            .filter(text -> !text.isEmpty())
            .findFirst()
            .orElse("");
    String schema =
        merged.get("database").isPresent() && merged.get("catalog").isEmpty()
            ? "database"
            : "schema";
    if (!suffix.isEmpty() && merged.get(schema).orElse(null) instanceof Yaml.Text name) {
      merged =
          PlumberValues.with(merged, schema, PlumberValues.rewritten(name, name.text() + suffix));
    }
    return PlumberValues.with(keys, key, merged);
  }

  private Yaml defaultsOf(Yaml.Text name, Set<String> extending) {
    Yaml nothing = new Yaml.Mapping(List.of(), name.location());
    if (!extending.add(name.text())) {
      problems.invalid(
          name.location(),
          "presets extend each other: %s -> %s"
              .formatted(String.join(" -> ", extending), name.text()),
          "Remove one 'extends'.");
      return nothing;
    }
    return find(name, "preset", byName, problems)
        .map(
            preset ->
                PlumberValues.merged(
                    preset
                        .text("extends")
                        .map(
                            base ->
                                problems
                                    .budget()
                                    .within(base.location(), () -> defaultsOf(base, extending)))
                        .orElse(nothing),
                    new Yaml.Mapping(preset.entries("defaults"), preset.location()),
                    ADDING))
        .orElse(nothing);
  }
}
