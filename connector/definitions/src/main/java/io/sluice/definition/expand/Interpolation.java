package io.sluice.definition.expand;

import io.sluice.definition.secret.SecretStore;
import io.sluice.definition.secret.SecretUses;
import io.sluice.definition.yaml.Problems;
import io.sluice.definition.yaml.Yaml;
import io.sluice.definition.yaml.Yaml.Trait;
import io.sluice.error.Location;
import java.util.EnumSet;
import java.util.Optional;
import java.util.Set;
import java.util.function.IntFunction;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Replaces the variables, secrets and formulas in one text. */
record Interpolation(Resolver resolver, SecretStore secrets, Problems problems) {
  private static final Pattern VARIABLE = Pattern.compile("(?is)vars?\\.(.+)");
  private static final Pattern SECRET = Pattern.compile("(?is)secret:(.*)");

  /** A text; or any value, if a reference to it is the whole text. */
  Yaml expand(Yaml.Text source, VariableScope scope) {
    String text = source.text();
    if (source.is(Trait.EXPANDED) || !text.contains("${")) {
      return source;
    }
    problems.budget().spendLittle(text.length(), source.location());
    Set<Trait> traits = EnumSet.of(Trait.EXPANDED, Trait.STRING);
    traits.addAll(source.traits());
    StringBuilder result = new StringBuilder();
    IntFunction<Location> locations = source.locations();
    boolean refused = false;
    int done = 0;
    for (int start = text.indexOf("${"); start >= 0; start = text.indexOf("${", done)) {
      if (start > done && text.charAt(start - 1) == '$') {
        result.append(text, done, start).append('{');
        done = start + 2;
        continue;
      }
      Location location = locations.apply(start);
      int end = closingBrace(text, start + 1);
      if (end < 0) {
        return problems.refuse(
            location, "'${' is never closed", "Add '}', or write '$${' for the text.");
      }
      Yaml value = evaluate(text.substring(start + 2, end), location, scope);
      if (start == 0 && end == text.length() - 1) {
        problems.budget().spendLittle(value.wordAt().length(), location);
        return whole(value, location);
      }
      if (value instanceof Yaml.Text part) {
        problems.budget().spendOnPart(result, part.text(), location);
        result.append(text, done, start).append(part.text());
        if (start == 0 && part.is(Trait.FROM_COMMAND_LINE)) {
          traits.add(Trait.FROM_COMMAND_LINE);
        }
        if (part.is(Trait.SECRET)) {
          traits.add(Trait.SECRET);
        }
      } else {
        refused = true;
        refusePart(value, text.substring(start, end + 1), location);
      }
      done = end + 1;
    }
    result.append(text, done, text.length());
    return refused
        ? new Yaml.Refused(source.location())
        : new Yaml.Text(result.toString(), source.location(), traits);
  }

  /** A text that names something, and so may hold no secret. */
  Optional<String> name(String written, Location location, String what, VariableScope scope) {
    Yaml name = resolver.resolve(new Yaml.Text(written, location), scope);
    return SecretUses.name(name, what, location, problems).map(Yaml.Text::text);
  }

  /** Errors belong where a value is used, unless it has lines of its own to point at. */
  private static Yaml whole(Yaml value, Location location) {
    if (!(value instanceof Yaml.Text text)) {
      return value;
    }
    Set<Trait> traits = EnumSet.of(Trait.EXPANDED);
    traits.addAll(text.traits());
    return new Yaml.Text(
        text.text(), text.is(Trait.KEEPS_LINES) ? text.location() : location, traits);
  }

  private void refusePart(Yaml value, String reference, Location location) {
    if (!(value instanceof Yaml.Refused)) {
      problems.invalid(
          location,
          "%s is %s, so it cannot be part of a text"
              .formatted(reference, value instanceof Yaml.Null ? "None" : "a list or a map"),
          "Use it as the whole value of a key.");
    }
  }

  private Yaml evaluate(String reference, Location location, VariableScope scope) {
    Yaml refused = new Yaml.Refused(location);
    if (reference.startsWith("{") && reference.endsWith("}")) {
      return name(
              reference.substring(1, reference.length() - 1), location, "a ${{ }} formula", scope)
          .map(formula -> new Formula(resolver, scope, location, problems).evaluate(formula))
          .orElse(refused);
    }
    Matcher variable = VARIABLE.matcher(reference.strip());
    if (variable.matches()) {
      return name(variable.group(1), location, "a variable name", scope)
          .map(name -> resolver.variables().valueOf(name, location, scope))
          .orElse(refused);
    }
    Matcher secret = SECRET.matcher(reference.strip());
    if (secret.matches()) {
      return name(secret.group(1), location, "a secret's name", scope)
          .map(name -> secrets.valueOf(name.strip(), location))
          .orElse(refused);
    }
    return problems.refuse(
        location,
        reference.strip().startsWith("resources.")
            ? "'${%s}' has a value only in a deployment".formatted(reference)
            : "'${%s}' is no variable, secret or formula".formatted(reference),
        "Write ${vars.name}, ${secret:scope/key} or ${{ formula }}; '$${' is the text '${'.");
  }

  /** In a formula, a brace inside a string closes nothing. */
  private static int closingBrace(String text, int opening) {
    boolean isFormula = text.startsWith("{{", opening);
    int depth = 0;
    char quote = 0;
    int index = opening;
    while (index < text.length()) {
      char next = text.charAt(index);
      if (quote != 0) {
        index += next == '\\' ? 1 : 0;
        quote = next == quote ? 0 : quote;
      } else if (isFormula && (next == '\'' || next == '"')) {
        quote = next;
      } else if (next == '{') {
        depth++;
      } else if (next == '}' && --depth == 0) {
        return index;
      }
      index++;
    }
    return -1;
  }
}
