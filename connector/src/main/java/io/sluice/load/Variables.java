package io.sluice.load;

import io.sluice.error.ErrorCode;
import io.sluice.spec.Location;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Replaces every {@code ${vars.x}} of a definition. The command line wins over {@code variables},
 * inner over outer, and those win over the environment.
 */
final class Variables {
  private static final Pattern VARIABLE = Pattern.compile("(?is)vars?\\.(.+)");

  /** Keys whose objects may declare variables. Elsewhere "variables" is a word like any other. */
  private static final Set<String> SCOPES =
      Set.of("", "nodes", "source", "sources", "transformer", "expectations", "sinks");

  private final Map<String, String> arguments = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
  private final Set<String> mentioned = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);
  private final List<String> expanding = new ArrayList<>();
  private final Map<String, String> environment;
  private final Problems problems;

  Variables(Map<String, String> arguments, Map<String, String> environment, Problems problems) {
    this.arguments.putAll(arguments);
    this.environment = environment;
    this.problems = problems;
  }

  /** The document without its {@code variables} keys, and with their values in place. */
  Yaml expand(Yaml document) {
    Yaml expanded = expand(document, "", Map.of());
    if (document instanceof Yaml.Mapping) {
      // A misspelt --var would run the pipeline on its defaults.
      arguments.keySet().stream()
          .filter(name -> !mentioned.contains(name))
          .forEach(
              name ->
                  problems.add(
                      new Location(document.location().file(), 0),
                      ErrorCode.VARIABLE_UNKNOWN,
                      "--var sets '%s', which the pipeline never mentions".formatted(name),
                      Problems.didYouMean(name, mentioned) + "Correct it, or leave it out."));
    }
    return expanded;
  }

  private Yaml expand(Yaml value, String key, Map<String, Yaml> scope) {
    if (value instanceof Yaml.Text text) {
      return expandText(text, key, scope);
    }
    if (value instanceof Yaml.Sequence sequence) {
      return new Yaml.Sequence(
          sequence.items().stream().map(item -> expand(item, key, scope)).toList(),
          sequence.location());
    }
    return value instanceof Yaml.Mapping mapping ? expandMapping(mapping, key, scope) : value;
  }

  private Yaml expandMapping(Yaml.Mapping mapping, String key, Map<String, Yaml> outer) {
    Map<String, Yaml> scope = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
    scope.putAll(outer);
    List<Yaml.Entry> others = new ArrayList<>();
    for (Yaml.Entry entry : mapping.entries()) {
      if (!SCOPES.contains(key) || !entry.key().equalsIgnoreCase("variables")) {
        others.add(entry);
      } else if (!(entry.value() instanceof Yaml.Null)) {
        declare(entry.value(), scope);
      }
    }
    List<Yaml.Entry> expanded = new ArrayList<>();
    Set<String> keys = new HashSet<>();
    for (Yaml.Entry entry : others) {
      Yaml name = expandText(new Yaml.Text(entry.key(), entry.location()), key, scope);
      Yaml value = expand(entry.value(), entry.key().toLowerCase(Locale.ROOT), scope);
      Optional<String> text = problems.text(name, "a key").map(Yaml.Text::text);
      if (text.isPresent() && !keys.add(text.get())) {
        problems.invalid(entry.location(), "'%s' is set twice".formatted(text.get()), "Keep one.");
      } else {
        text.ifPresent(each -> expanded.add(new Yaml.Entry(each, entry.location(), value)));
      }
    }
    return new Yaml.Mapping(expanded, mapping.location());
  }

  private void declare(Yaml declarations, Map<String, Yaml> scope) {
    Set<String> names = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);
    for (Yaml.Entry variable : problems.entries(declarations, "'variables'")) {
      if (!names.add(variable.key())) {
        problems.invalid(
            variable.location(),
            "variable '%s' is declared twice".formatted(variable.key()),
            "Keep one: names ignore case.");
      }
      scope.put(variable.key(), variable.value());
    }
    mentioned.addAll(names);
  }

  private Yaml expandText(Yaml.Text source, String key, Map<String, Yaml> scope) {
    String text = source.text();
    StringBuilder result = new StringBuilder();
    boolean fromCommandLine = false;
    boolean refused = false;
    int done = 0;
    for (int start = text.indexOf("${"); start >= 0; start = text.indexOf("${", done)) {
      if (start > done && text.charAt(start - 1) == '$') {
        result.append(text, done, start).append('{');
        done = start + 2;
        continue;
      }
      Location location = source.locationAt(start);
      int end = closingBrace(text, start + 1);
      if (end < 0) {
        problems.invalid(location, "'${' is never closed", "Add '}', or write '$${' for the text.");
        return new Yaml.Refused(location);
      }
      Yaml value = evaluate(text.substring(start + 2, end), location, key, scope);
      if (value instanceof Yaml.Text part) {
        fromCommandLine |= start == 0 && part.fromCommandLine();
        result.append(text, done, start).append(part.text());
      } else if (start == 0 && end == text.length() - 1) {
        return value;
      } else {
        refused = true;
        if (!(value instanceof Yaml.Refused)) {
          problems.invalid(
              location,
              "%s is a list or a map, so it cannot be part of a text"
                  .formatted(text.substring(start, end + 1)),
              "Use it as the whole value of a key.");
        }
      }
      done = end + 1;
    }
    result.append(text, done, text.length());
    return refused
        ? new Yaml.Refused(source.location())
        : new Yaml.Text(result.toString(), source.location(), source.keepsLines(), fromCommandLine);
  }

  private Yaml evaluate(String reference, Location location, String key, Map<String, Yaml> scope) {
    Matcher variable = VARIABLE.matcher(reference.strip());
    if (!variable.matches()) {
      problems.unsupported(
          location,
          "'${%s}'".formatted(reference),
          "Write ${vars.name} and set it with --var or in the environment; '$${' is the text"
              + " '${'.");
      return new Yaml.Refused(location);
    }
    return problems
        .text(expandText(new Yaml.Text(variable.group(1), location), key, scope), "a variable name")
        .map(name -> valueOf(name.text(), location, key, scope))
        .orElse(new Yaml.Refused(location));
  }

  /** A value from outside the file is taken as it is: a password may well contain "${". */
  private Yaml valueOf(String name, Location location, String key, Map<String, Yaml> scope) {
    mentioned.add(name);
    String argument = arguments.get(name);
    if (argument != null) {
      return new Yaml.Text(argument, location, false, true);
    }
    Yaml declared = scope.get(name);
    if (declared != null && !(declared instanceof Yaml.Null)) {
      return expandDeclared(name.toLowerCase(Locale.ROOT), declared, key, scope);
    }
    Optional<String> inherited = fromEnvironment(name);
    if (inherited.isPresent()) {
      return new Yaml.Text(inherited.get(), location);
    }
    problems.add(
        location,
        ErrorCode.VARIABLE_UNKNOWN,
        "variable '%s' has no value".formatted(name),
        (declared == null ? Problems.didYouMean(name, scope.keySet()) : "")
            + "Set it under 'variables', or pass --var %s=VALUE.".formatted(name));
    return new Yaml.Refused(location);
  }

  private Yaml expandDeclared(String name, Yaml declared, String key, Map<String, Yaml> scope) {
    if (expanding.contains(name)) {
      problems.invalid(
          declared.location(),
          "variables form a cycle: %s -> %s".formatted(String.join(" -> ", expanding), name),
          "Give one of them a plain value.");
      return new Yaml.Refused(declared.location());
    }
    expanding.add(name);
    Yaml value = expand(declared, key, scope);
    expanding.remove(name);
    return value;
  }

  private Optional<String> fromEnvironment(String name) {
    return Optional.ofNullable(environment.get(name))
        .or(
            () ->
                environment.keySet().stream()
                    .filter(name::equalsIgnoreCase)
                    .sorted()
                    .findFirst()
                    .map(environment::get));
  }

  private static int closingBrace(String text, int opening) {
    int depth = 0;
    for (int index = opening; index < text.length(); index++) {
      if (text.charAt(index) == '{') {
        depth++;
      } else if (text.charAt(index) == '}' && --depth == 0) {
        return index;
      }
    }
    return -1;
  }
}
