package io.sluice.spec;

import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;

/** The values of a pipeline's secrets, kept only so that they can be hidden. */
public final class Secrets {
  public static final Secrets NONE = new Secrets(List.of());

  private final Optional<Pattern> pattern;

  public Secrets(Collection<String> values) {
    this.pattern =
        values.stream()
            .filter(value -> !value.isBlank())
            .sorted(Comparator.comparingInt(String::length).reversed())
            .map(Pattern::quote)
            .reduce((left, right) -> left + "|" + right)
            .map(Pattern::compile);
  }

  /** Matches each of them; empty if there are none. */
  public Optional<Pattern> pattern() {
    return pattern;
  }

  public String hide(String text) {
    return pattern.map(secret -> secret.matcher(text).replaceAll("***")).orElse(text);
  }
}
