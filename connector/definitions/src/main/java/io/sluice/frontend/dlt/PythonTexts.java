package io.sluice.frontend.dlt;

import com.fasterxml.jackson.databind.JsonNode;
import io.sluice.definition.secret.SecretStore;
import io.sluice.definition.yaml.SecretMarks;
import io.sluice.definition.yaml.Yaml;
import io.sluice.error.Location;
import io.sluice.pipeline.Secrets;
import java.util.Optional;

/** Python's strings as values of a definition. */
record PythonTexts(SecretStore secrets, SecretMarks marks) {
  /** A shorter secret, such as a user's name, occurs in other words by chance. */
  private static final int SHORTEST_INSIDE = 8;

  /** A secret gets its mark again, so that it is refused where it would be stored. */
  Yaml.Text of(String text, Location at) {
    String marked = text;
    for (String secret : secrets.values()) {
      if (text.equals(secret) || (secret.length() >= SHORTEST_INSIDE && text.contains(secret))) {
        marked = marked.replace(secret, marks.markOf(secret));
      }
    }
    return marked.equals(text)
        ? new Yaml.Text(text, at)
        : new Yaml.Text(marked, at, Yaml.Trait.SECRET, Yaml.Trait.STRING);
  }

  Optional<Yaml.Text> at(JsonNode owner, String key, Location at) {
    return owner.hasNonNull(key) ? Optional.of(of(owner.get(key).asText(), at)) : Optional.empty();
  }

  /** As a string of SQL. */
  String literal(String value, Location at) {
    return "'" + Secrets.inSparkString(of(value, at).text()) + "'";
  }
}
