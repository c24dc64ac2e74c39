package io.sluice.frontend.bundle;

import io.sluice.definition.yaml.Problems;
import io.sluice.definition.yaml.SqlMistake;
import io.sluice.definition.yaml.Yaml;
import io.sluice.error.Location;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.commons.lang3.StringUtils;

/**
 * The values of a bundle's {@code ${...}}. Each is worked out when it is asked for, so what only a
 * workspace knows is needed only where it matters.
 */
final class BundleValues {
  private static final Pattern REFERENCE =
      Pattern.compile("\\$\\{((?:var|variables|bundle|workspace|resources)\\.[\\w.\\[\\]-]++)}");

  /** The ways to name the folder to which a deployment would copy the bundle's files. */
  private static final Pattern DEPLOYED_FILES =
      Pattern.compile(
          "(?:/Workspace/?)?\\$\\{workspace\\.(?:file_path}|root_path}/files(?![\\w.-]))");

  private static final Set<String> OF_VARIABLE = Set.of("default", "lookup", "type", "description");
  private static final int DEEPEST = 50;

  private final Set<String> open = new LinkedHashSet<>();
  private final Set<String> asked = new HashSet<>();
  private final Yaml bundle;
  private final Yaml target;
  private final Map<String, Yaml> given;
  private final Problems problems;

  /**
   * For one target.
   *
   * @param bundle with the target's changes, apart from its variables
   * @param given values from outside the files, by a variable's name or by a whole reference
   */
  BundleValues(Yaml bundle, Yaml target, Map<String, Yaml> given, Problems problems) {
    this.bundle = bundle;
    this.target = target;
    this.given = given;
    this.problems = problems;
  }

  /** The names to which a {@code --var} gives a value here. */
  Set<String> names() {
    Set<String> names = new HashSet<>(asked);
    problems.entriesAt(bundle, "variables").forEach(variable -> names.add(variable.key()));
    return names;
  }

  /**
   * A text with its references in place. Of a map or list, the parts still have theirs.
   *
   * @throws SqlMistake if one has no value
   */
  Yaml resolve(Yaml value) {
    if (!(value instanceof Yaml.Text text) || text.is(Yaml.Trait.EXPANDED)) {
      return value;
    }
    String written = DEPLOYED_FILES.matcher(text.text()).replaceAll("\\${workspace.file_path}");
    Matcher reference = REFERENCE.matcher(written);
    StringBuilder result = new StringBuilder();
    int copied = 0;
    while (reference.find()) {
      Yaml found = valueOf(reference.group(1), text.location());
      if (!(found instanceof Yaml.Text part)) {
        if (reference.group().equals(written)) {
          return found;
        }
        throw new SqlMistake(
            text.location(),
            reference.group() + " is a map or list, and cannot be part of a text",
            "Name one of its values.");
      }
      problems.budget().spendOnPart(result, part.text(), text.location());
      result.append(written, copied, reference.start()).append(part.text());
      copied = reference.end();
    }
    result.append(written, copied, written.length());
    return new Yaml.Text(result.toString(), text.location(), Yaml.Trait.EXPANDED);
  }

  /** What lies under these keys, resolved. A number among them is a position in a list. */
  Optional<Yaml> at(Yaml start, List<String> keys) {
    Optional<Yaml> found = Optional.of(resolve(start));
    for (String key : keys) {
      found = found.flatMap(outer -> partOf(outer, key)).map(this::resolve);
    }
    return found;
  }

  private static Optional<Yaml> partOf(Yaml outer, String key) {
    if (outer instanceof Yaml.Sequence list && key.matches("\\d{1,9}")) {
      return list.items().stream().skip(Integer.parseInt(key)).findFirst();
    }
    return outer instanceof Yaml.Mapping map
        ? map.entries().stream()
            .filter(entry -> entry.key().equals(key) && !(entry.value() instanceof Yaml.Null))
            .map(Yaml.Entry::value)
            .findFirst()
        : Optional.empty();
  }

  private Yaml valueOf(String written, Location at) {
    String name = written.replaceFirst("^variables\\.([\\w-]+)\\.(?:value|default)", "var.$1");
    problems.budget().spend(1, at);
    if (open.size() > DEEPEST || !open.add(name)) {
      throw new SqlMistake(
          at,
          "references go round in a circle, or too deep: %s -> %s"
              .formatted(String.join(" -> ", open), name),
          "Give one of them a plain value.");
    }
    try {
      List<String> keys = List.of(StringUtils.split(name, ".[]"));
      return keys.size() > 1 && keys.get(0).equals("var")
          ? at(variable(keys.get(1), at), keys.subList(2, keys.size()))
              .orElseThrow(
                  () ->
                      new SqlMistake(
                          at, "${%s} is no part of that variable".formatted(name), "Correct it."))
          : setting(name, keys, at);
    } finally {
      open.remove(name);
    }
  }

  private Yaml setting(String name, List<String> keys, Location at) {
    asked.add(name);
    if (given.containsKey(name)) {
      return resolve(given.get(name));
    }
    if (name.startsWith("resources.")
        && keys.size() > 3
        && at(bundle, keys.subList(0, 3)).isEmpty()) {
      throw new SqlMistake(
          at, "${%s} names no resource of the bundle".formatted(name), "Correct it.");
    }
    return at(bundle, keys)
        .or(() -> derived(name).map(text -> resolve(new Yaml.Text(text, at))))
        .orElseThrow(
            () ->
                new SqlMistake(
                    at,
                    "${%s} is not in the bundle, and no workspace is asked".formatted(name),
                    "Give --var %s=VALUE.".formatted(name)));
  }

  /** What a workspace would put together from values that the bundle has. */
  private static Optional<String> derived(String name) {
    String owner = StringUtils.substringBeforeLast(name, ".");
    if (name.matches("resources\\.schemas\\.[\\w-]+\\.(id|full_name)")) {
      return Optional.of("${@.catalog_name}.${@.name}".replace("@", owner));
    }
    return name.matches("resources\\.volumes\\.[\\w-]+\\.volume_path")
        ? Optional.of("/Volumes/${@.catalog_name}/${@.schema_name}/${@.name}".replace("@", owner))
        : Optional.empty();
  }

  private Yaml variable(String name, Location at) {
    List<Yaml.Entry> variables = problems.entriesAt(bundle, "variables");
    Yaml declared =
        variables.stream()
            .filter(variable -> variable.key().equals(name))
            .map(Yaml.Entry::value)
            .findFirst()
            .orElseThrow(
                () ->
                    new SqlMistake(
                        at,
                        "the bundle has no variable '%s'".formatted(name),
                        Problems.didYouMean(name, variables.stream().map(Yaml.Entry::key).toList())
                            + "Declare it under 'variables'."));
    if (given.containsKey(name)) {
      return given.get(name);
    }
    Optional<Yaml> changed = target.at("variables").flatMap(all -> partOf(all, name));
    if (changed.isPresent() && !isDeclaration(changed.get())) {
      return changed.get();
    }
    Yaml chosen = changed.orElse(declared);
    return chosen
        .at("default")
        .orElseThrow(
            () ->
                new SqlMistake(
                    at,
                    chosen.at("lookup").isPresent()
                        ? "variable '%s' is a lookup, and no workspace is asked".formatted(name)
                        : "variable '%s' has no value".formatted(name),
                    "Give --var %s=VALUE, or set BUNDLE_VAR_%s.".formatted(name, name)));
  }

  /** A target gives a variable either its bare value, which may be a map, or a new declaration. */
  private static boolean isDeclaration(Yaml value) {
    return value instanceof Yaml.Mapping map
        && (map.get("default").isPresent() || map.get("lookup").isPresent())
        && map.entries().stream().allMatch(entry -> OF_VARIABLE.contains(entry.key()));
  }
}
