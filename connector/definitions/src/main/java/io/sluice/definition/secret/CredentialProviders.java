package io.sluice.definition.secret;

import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import org.apache.hadoop.conf.Configuration;

/** Asks Hadoop for a secret. It is a class of its own so that only this use loads Hadoop. */
final class CredentialProviders {
  private CredentialProviders() {}

  /** The alias is {@code scope/key} or {@code scope.key}. */
  static Optional<String> find(String name, Map<String, String> settings) throws IOException {
    Configuration configuration = new Configuration();
    settings.forEach(configuration::set);
    for (String alias : List.of(name, name.replace('/', '.'))) {
      char[] value;
      try {
        value = configuration.getPasswordFromCredentialProviders(alias);
      } catch (IOException | IllegalArgumentException failure) {
        // Hadoop's own message only says that there is a problem.
        throw new IOException(
            String.valueOf(Objects.requireNonNullElse(failure.getCause(), failure).getMessage()),
            failure);
      }
      if (value != null) {
        return Optional.of(new String(value));
      }
    }
    return Optional.empty();
  }
}
