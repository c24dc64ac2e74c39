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
      Fields.Keys.of("a preset", "name version description author extends defaults");
  private static final List<String> SUFFIXES = List.of("schema_suffix", "database_suffix");

  private static final Set<String> ADDING = Set.of("operational_metadata");

  private final Map<String, Fields> byName = new TreeMap<>();
  private final Problems problems;

  PlumberPresets(PlumberFiles files, Problems problems) {
    this.problems = problems;
    for (String path : files.yamlUnder("presets")) {
      for (Yaml.Mapping document : files.documents(path)) {
        register(document, PRESET, "preset", byName, problems);
      }
    }
  }

  /** Keeps a preset or a blueprint under its {@code name}. */
  static void register(
      Yaml.Mapping document,
      Fields.Keys keys,
      String kind,
      Map<String, Fields> known,
      Problems problems) {
    Fields definition = Fields.of(document, keys, problems).orElseThrow();
    Optional<Yaml.Text> name = definition.requiredText("name", "Name it.");
    Fields first = name.map(own -> known.putIfAbsent(own.text(), definition)).orElse(null);
    if (first != null) {
      problems.invalid(
          name.get().location(),
          "%s already has a %s named '%s'".formatted(first.location(), kind, name.get().text()),
          "Give each its own name.");
    }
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
    return switch (action.wordAt("type")) {
      case "load" -> applyTo("source", "load_actions", defaults, action);
      case "write" -> applyTo("write_target", "write_actions", defaults, action);
      case "transform" ->
          defaults.at("transform_actions", action.wordAt("transform_type")).orElse(null)
                  instanceof Yaml.Mapping usual
              ? new Yaml.Mapping(
                  ((Yaml.Mapping) PlumberValues.merged(usual, action)).entries(), action.location())
              : action;
      default -> action;
    };
  }

  private static Yaml applyTo(String key, String section, Yaml defaults, Yaml action) {
    if (!(action instanceof Yaml.Mapping keys
        && keys.get(key).orElse(null) instanceof Yaml.Mapping own
        && defaults.at(section, own.wordAt("type")).orElse(null) instanceof Yaml.Mapping preset)) {
      return action;
    }
    Yaml.Mapping merged =
        (Yaml.Mapping) PlumberValues.merged(own, preset.without(Set.copyOf(SUFFIXES)));
    String suffix =
        SUFFIXES.stream()
            .map(name -> preset.wordAt(name))
            .filter(text -> !text.isEmpty())
            .findFirst()
            .orElse("");
    String schema =
        merged.get("database").isPresent() && merged.get("catalog").isEmpty()
            ? "database"
            : "schema";
    if (!suffix.isEmpty() && merged.get(schema).orElse(null) instanceof Yaml.Text name) {
      merged = merged.with(schema, name.withText(name.text() + suffix));
    }
    return keys.with(key, merged);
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
    Fields preset = find(name, "preset", byName, problems).orElse(null);
    if (preset == null) {
      return nothing;
    }
    Yaml inherited =
        preset
            .text("extends")
            .map(
                base ->
                    problems.budget().within(base.location(), () -> defaultsOf(base, extending)))
            .orElse(nothing);
    Yaml own = new Yaml.Mapping(preset.entries("defaults"), preset.location());
    return PlumberValues.merged(inherited, own, ADDING);
  }
}
