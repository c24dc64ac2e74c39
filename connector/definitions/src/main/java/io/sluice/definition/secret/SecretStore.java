package io.sluice.definition.secret;

import io.sluice.definition.LoadRequest;
import io.sluice.definition.python.PythonCode;
import io.sluice.definition.yaml.Problems;
import io.sluice.definition.yaml.Yaml;
import io.sluice.definition.yaml.Yaml.Trait;
import io.sluice.error.ErrorCode;
import io.sluice.error.Location;
import io.sluice.pipeline.Secrets;
import java.io.IOException;
import java.io.Reader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BiConsumer;
import java.util.function.Function;
import java.util.regex.Pattern;
import org.apache.commons.io.IOUtils;
import org.yaml.snakeyaml.reader.UnicodeReader;

/** Finds secrets in the environment, then in a folder, then in Hadoop's credential providers. */
public final class SecretStore implements PythonCode.Vault {
  private static final String HADOOP = "spark.hadoop.";
  private static final String PROVIDERS = "hadoop.security.credential.provider.path";
  // Neither part can lead out of the folder.
  private static final Pattern NAME = Pattern.compile("\\w[\\w.@-]*/\\w[\\w.@-]*");

  private final Map<String, String> found = new ConcurrentHashMap<>();
  private final Map<String, String> hadoopSettings = new HashMap<>();
  private final Map<String, String> environment;
  private final Optional<Path> folder;
  private final Function<String, Optional<String>> standIns;
  private final Problems problems;

  public SecretStore(LoadRequest request, Problems problems) {
    this.environment = request.environment();
    this.folder = request.secretSources().folder().map(request.workingDirectory()::resolve);
    this.standIns = request.secretSources().standIns();
    this.problems = problems;
    // spark-submit hands its settings over as system properties.
    System.getProperties()
        .stringPropertyNames()
        .forEach(key -> addSetting(key, System.getProperty(key, "")));
    request.secretSources().sparkSettings().forEach(this::addSetting);
  }

  /** All that were asked for. */
  @Override
  public Secrets used() {
    return new Secrets(found.values());
  }

  public List<String> values() {
    return List.copyOf(found.values());
  }

  @Override
  public boolean isKnown(String name) {
    return found.containsKey(name);
  }

  public Yaml valueOf(String name, Location location) {
    return valueOf(
        name,
        location,
        (flaw, remedy) -> problems.add(location, ErrorCode.VARIABLE_UNKNOWN, flaw, remedy));
  }

  /**
   * Gives its {@linkplain SecretMarks mark}. A secret without a value is left to the caller, who is
   * told what is wrong and what to do.
   */
  @Override
  public Yaml valueOf(String name, Location location, BiConsumer<String, String> onMissing) {
    if (!NAME.matcher(name).matches()) {
      return problems.refuse(
          location,
          "'%s' is not a secret's name".formatted(name),
          "Write ${secret:scope/key}, with letters, digits and . @ - _ in each part.");
    }
    String variable = "SLUICE_SECRET_" + name.toUpperCase(Locale.ROOT).replaceAll("\\W", "_");
    Optional<String> value;
    try {
      value = find(name, variable).or(() -> standIns.apply(name));
    } catch (IOException unreadable) {
      return problems.refuse(
          location,
          "secret '%s' cannot be read: %s".formatted(name, unreadable),
          "Check its file or credential provider, and the permissions.");
    }
    if (value.isEmpty() || value.get().isBlank()) {
      onMissing.accept(
          "secret '%s' %s".formatted(name, value.isEmpty() ? "has no value" : "is empty"),
          "Set %s, put it in the file %s under --secrets DIR, or name a credential provider with --conf %s."
              .formatted(variable, name, HADOOP + PROVIDERS + "=URI"));
      return new Yaml.Refused(location);
    }
    found.put(name, value.get());
    return new Yaml.Text(
        problems.marks().markOf(value.get()), location, Trait.SECRET, Trait.STRING, Trait.EXPANDED);
  }

  private Optional<String> find(String name, String variable) throws IOException {
    String known = found.getOrDefault(name, environment.get(variable));
    if (known != null) {
      return Optional.of(known);
    }
    Optional<Path> file = folder.map(each -> each.resolve(name)).filter(Files::exists);
    if (file.isPresent()) {
      try (Reader text = new UnicodeReader(Files.newInputStream(file.get()))) {
        // Editors and echo add a line break.
        return Optional.of(IOUtils.toString(text).replaceFirst("\\r?\\n\\z", ""));
      }
    }
    return hadoopSettings.containsKey(PROVIDERS)
        ? CredentialProviders.find(name, hadoopSettings)
        : Optional.empty();
  }

  private void addSetting(String key, String value) {
    if (key.startsWith(HADOOP)) {
      hadoopSettings.put(key.substring(HADOOP.length()), value);
    }
  }
}
