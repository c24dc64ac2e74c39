package io.sluice.frontend.plumber;

import io.sluice.definition.LoadRequest;
import io.sluice.definition.expand.Variables;
import io.sluice.definition.secret.SecretStore;
import io.sluice.definition.yaml.Includes;
import io.sluice.definition.yaml.Problems;
import io.sluice.definition.yaml.Yaml;
import io.sluice.definition.yaml.YamlFile;
import io.sluice.error.ErrorCode;
import io.sluice.error.Location;
import io.sluice.error.PipelineException;
import io.sluice.pipeline.Notice;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.IntFunction;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The tokens and secrets of one environment of a Lakehouse Plumber project. */
final class PlumberSubstitutions {
  /** A bare token starts with no digit, so that a regular expression may count. */
  private static final Pattern TOKEN = Pattern.compile("\\$\\{(\\w+)}|\\{([A-Za-z_]\\w*)}");

  private static final Pattern SECRET = Pattern.compile("\\$\\{secret:([^}]*)}");
  private static final String FOLDER = "substitutions";

  private final Map<String, Yaml> declared = new HashMap<>();
  private final Map<String, String> expanded = new HashMap<>();
  private final Set<String> expanding = new LinkedHashSet<>();
  private final Set<String> mentioned = new TreeSet<>();
  private final Map<String, String> arguments;
  private final SecretStore store;
  private final Problems problems;
  private final String environment;
  private Yaml secrets;

  PlumberSubstitutions(
      LoadRequest request,
      PlumberFiles files,
      Location project,
      SecretStore store,
      Problems problems) {
    this.arguments = request.variables();
    this.store = store;
    this.problems = problems;
    this.environment = request.selection().environment().orElse("dev");
    this.secrets = new Yaml.Null(project);
    List<String> all = files.yamlUnder(FOLDER);
    Optional<String> file =
        all.stream().filter(path -> nameOf(path).equals(environment)).findFirst();
    if (file.isEmpty() && (!all.isEmpty() || request.selection().environment().isPresent())) {
      problems.invalid(
          project,
          "there is no %s/%s.yaml".formatted(FOLDER, environment),
          all.isEmpty()
              ? "Add it, or leave --env out."
              : "Choose one with --env: %s."
                  .formatted(
                      String.join(", ", all.stream().map(PlumberSubstitutions::nameOf).toList())));
    }
    Yaml content = file.map(path -> files.yaml(new Yaml.Text(path, project))).orElse(secrets);
    declare(content, "global");
    for (String name : List.of("workspace_env", "logical_env")) {
      String value = request.environment().getOrDefault(name.toUpperCase(Locale.ROOT), environment);
      declared.put(name, new Yaml.Text(value, project));
    }
    declare(content, environment);
    content.at("secrets").ifPresent(section -> secrets = section);
    for (Path given : request.selection().variableFiles()) {
      Yaml values =
          new Includes(problems)
              .read(
                  YamlFile.named(given, request.workingDirectory()),
                  "Name a YAML file of 'name: value' lines.");
      problems
          .entries(values, "a file of variables")
          .forEach(token -> declared.put(token.key(), token.value()));
    }
  }

  String environment() {
    return environment;
  }

  /** For a value of the YAML. The caller hears of each secret that has no value. */
  Yaml apply(Yaml value, Consumer<Notice> lacking) {
    return value.mapTexts(text -> apply(text, false, lacking));
  }

  /** For a file's text, where a bare name in braces that is no token stays as it is. */
  Yaml applyToFile(Yaml.Text text, Consumer<Notice> lacking) {
    return apply(text, true, lacking);
  }

  /** For Python's text, where all that is no token stays. A secret becomes its mark. */
  String applyToCode(String code, Location location) {
    String text =
        TOKEN
            .matcher(code)
            .replaceAll(
                found -> {
                  String name = Objects.requireNonNullElse(found.group(1), found.group(2));
                  Optional<String> value = isKnown(name) ? valueOf(name) : Optional.empty();
                  return Matcher.quoteReplacement(value.orElse(found.group()));
                });
    Consumer<Notice> lacking =
        reason -> {
          throw new PipelineException(ErrorCode.VARIABLE_UNKNOWN, reason.text() + ".", "");
        };
    return withSecrets(new Yaml.Text(text, location), lacking).wordAt();
  }

  /** Reports nothing. */
  Optional<Notice> firstMissing(Yaml value) {
    List<Notice> missing = new ArrayList<>();
    value.mapTexts(
        text -> {
          for (Matcher found = TOKEN.matcher(text.text()); found.find(); ) {
            String name = Objects.requireNonNullElse(found.group(1), found.group(2));
            if (!isKnown(name) && missing.isEmpty()) {
              String reason = "token '%s' has no value. %s".formatted(name, remedyFor(name));
              missing.add(new Notice(text.locationAt(found.start()), reason));
            }
          }
          return text;
        });
    return missing.stream().findFirst();
  }

  /** A misspelt --var would run the project on its defaults. */
  void checkArgumentsAreMentioned(Location project) {
    mentioned.addAll(declared.keySet());
    Variables.checkAreMentioned(arguments.keySet(), mentioned, project, problems);
  }

  private void declare(Yaml content, String section) {
    problems.entriesAt(content, section).forEach(token -> declared.put(token.key(), token.value()));
  }

  private Yaml apply(Yaml.Text value, boolean isFile, Consumer<Notice> lacking) {
    if (value.text().indexOf('{') < 0) {
      return value;
    }
    return withTokens(value, isFile)
        .map(text -> withSecrets(value.withText(text), lacking))
        .orElseGet(() -> new Yaml.Refused(value.location()));
  }

  private Optional<String> withTokens(Yaml.Text value, boolean isFile) {
    StringBuilder result = new StringBuilder();
    Matcher found = TOKEN.matcher(value.text());
    boolean isWhole = true;
    while (found.find()) {
      boolean isBare = found.group(1) == null;
      String name = found.group(isBare ? 2 : 1);
      boolean isKnown = isKnown(name);
      // A temporary table's query names its input so.
      if (!isKnown && isBare && (isFile || name.equals("source"))) {
        continue;
      }
      Optional<String> text =
          isKnown ? valueOf(name) : missing(name, value.locationAt(found.start()));
      isWhole &= text.isPresent();
      problems.budget().spendOnPart(result, text.orElse(""), value.location());
      found.appendReplacement(result, Matcher.quoteReplacement(text.orElse("")));
    }
    return isWhole ? Optional.of(found.appendTail(result).toString()) : Optional.empty();
  }

  private Optional<String> valueOf(String name) {
    String known = arguments.getOrDefault(name, expanded.get(name));
    if (known != null) {
      return Optional.of(known);
    }
    Yaml written = Objects.requireNonNull(declared.get(name));
    if (!(written instanceof Yaml.Text text)) {
      problems.text(written, "token '%s'".formatted(name));
      return Optional.empty();
    }
    if (!expanding.add(name)) {
      problems.invalid(
          text.location(),
          "tokens form a cycle: %s -> %s".formatted(String.join(" -> ", expanding), name),
          "Give one of them a plain value.");
      return Optional.empty();
    }
    Optional<String> value =
        problems.budget().within(text.location(), () -> withTokens(text, false));
    expanding.remove(name);

    if (value.isPresent()) {
      expanded.put(name, value.get());
    } else {
      declared.put(name, new Yaml.Refused(text.location()));
    }
    return value;
  }

  private Optional<String> missing(String name, Location location) {
    problems.add(
        location,
        ErrorCode.VARIABLE_UNKNOWN,
        "token '%s' has no value".formatted(name),
        remedyFor(name));
    return Optional.empty();
  }

  private boolean isKnown(String name) {
    mentioned.add(name);
    return arguments.containsKey(name) || declared.containsKey(name);
  }

  private String remedyFor(String name) {
    return Problems.didYouSlip(name, declared.keySet())
        + "Set it in %s/%s.yaml, or pass --var %s=VALUE.".formatted(FOLDER, environment, name);
  }

  private Yaml withSecrets(Yaml.Text value, Consumer<Notice> lacking) {
    Matcher found = SECRET.matcher(value.text());
    if (!found.find()) {
      return value;
    }
    IntFunction<Location> locations = value.locations();
    String text =
        found.replaceAll(
            secret ->
                Matcher.quoteReplacement(
                    secret(secret.group(1), locations.apply(secret.start()), lacking)));
    Set<Yaml.Trait> traits = EnumSet.of(Yaml.Trait.SECRET, Yaml.Trait.STRING);
    traits.addAll(value.traits());
    return new Yaml.Text(text, value.location(), traits);
  }

  /** One without a value stops only the nodes that need it, since a project has many pipelines. */
  private String secret(String reference, Location location, Consumer<Notice> lacking) {
    int slash = reference.indexOf('/');
    String alias = slash < 0 ? secrets.wordAt("default_scope") : reference.substring(0, slash);
    if (alias.isEmpty()) {
      problems.invalid(
          location,
          "secret '%s' has no scope".formatted(reference),
          "Write ${secret:scope/key}, or set secrets.default_scope.");
      return "***";
    }
    String scope = secrets.wordAt("scopes", alias);
    String name = (scope.isEmpty() ? alias : scope) + "/" + reference.substring(slash + 1);
    BiConsumer<String, String> onMissing =
        (flaw, remedy) ->
            lacking.accept(new Notice(location, flaw + ". " + remedy.replaceFirst("\\.$", "")));
    return store.valueOf(name, location, onMissing) instanceof Yaml.Text mark ? mark.text() : "***";
  }

  private static String nameOf(String path) {
    return path.substring(FOLDER.length() + 1, path.lastIndexOf('.'));
  }
}
