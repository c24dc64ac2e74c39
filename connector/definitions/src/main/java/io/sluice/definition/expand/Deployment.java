package io.sluice.definition.expand;

import io.sluice.definition.secret.SecretUses;
import io.sluice.definition.yaml.Problems;
import io.sluice.definition.yaml.Yaml;
import io.sluice.error.Location;
import io.sluice.keys.ObjectKind;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Sets aside the keys that only matter where Laktory deploys a pipeline, and says so once. */
public final class Deployment {
  private static final String PROFILING = "databricks_data_profiling_config";
  public static final Map<ObjectKind, Set<String>> KEYS =
      Map.of(
          ObjectKind.PIPELINE,
              Set.of("orchestrator", "dependencies", "imports", "resource_options", PROFILING),
          ObjectKind.NODE, Set.of("ldp_template", "dlt_template", PROFILING),
          ObjectKind.SINK, Set.of(PROFILING, "metadata.tags"),
          ObjectKind.METADATA, Set.of("tags"),
          ObjectKind.COLUMN, Set.of("tags"));

  /** The name in a wheel's file, or at the start of a requirement. */
  private static final Pattern REQUIREMENT =
      Pattern.compile("(?:.*/)?(\\w++)-[^/]*\\.whl|(\\w[\\w.-]*+)\\s*+(?:[\\[<>=!~;@].*)?");

  private static final List<String> DECLARATIVE =
      List.of("LAKEFLOW_DECLARATIVE_PIPELINE", "SPARK_DECLARATIVE_PIPELINE", "DATABRICKS_PIPELINE");
  private static final List<String> ORCHESTRATORS =
      Stream.concat(DECLARATIVE.stream(), Stream.of("LAKEFLOW_JOB", "DATABRICKS_JOB", "AIRFLOW"))
          .toList();

  private final Set<String> unused = new LinkedHashSet<>();
  private final Resolver resolver;
  private final Problems problems;
  private Optional<Location> first = Optional.empty();
  private Optional<Yaml.Text> catalog = Optional.empty();
  private Optional<Yaml.Text> schema = Optional.empty();
  private final List<Supplier<List<String>>> packages = new ArrayList<>();
  private boolean usesPolars;

  Deployment(Resolver resolver, Problems problems) {
    this.resolver = resolver;
    this.problems = problems;
  }

  Optional<Yaml.Text> catalog() {
    return catalog;
  }

  Optional<Yaml.Text> schema() {
    return schema;
  }

  /** Whether the entry is such a key, whose value is then left as it is written. */
  boolean takes(ObjectKind kind, Yaml.Entry entry, VariableScope scope) {
    String key = entry.key().toLowerCase(Locale.ROOT);
    if (!KEYS.getOrDefault(kind, Set.of()).contains(key)) {
      return false;
    }
    if (!(entry.value() instanceof Yaml.Null)) {
      if (key.equals("imports") || key.equals("dependencies")) {
        packages.add(() -> modulesIn(entry, scope));
        return true;
      }
      unused.add(key.endsWith("tags") ? "table and column tags" : key);
      first = first.or(() -> Optional.of(entry.location()));
      if (key.equals("orchestrator")) {
        resolver
            .mapping(entry.value(), "'orchestrator'", scope)
            .ifPresent(keys -> readOrchestrator(keys, scope));
      }
    }
    return true;
  }

  /** The modules that Laktory imports. Their variables need values only if Python runs. */
  List<String> packages() {
    return packages.stream().flatMap(names -> names.get().stream()).distinct().toList();
  }

  private List<String> modulesIn(Yaml.Entry list, VariableScope scope) {
    List<String> names = new ArrayList<>();
    String what = "'%s'".formatted(list.key());
    for (Yaml item : problems.items(resolver.resolve(list.value(), scope), what)) {
      // A version or a wheel's folder may hold variables that only a deployment has.
      Matcher name = REQUIREMENT.matcher(item.wordAt().strip());
      if (!name.matches()) {
        name = REQUIREMENT.matcher(resolver.resolve(item, scope).wordAt().strip());
      }
      if (name.matches()) {
        names.add(Objects.requireNonNullElse(name.group(1), name.group(2)).replace('-', '_'));
      }
    }
    return names;
  }

  void notePolars(Location location) {
    usesPolars = true;
    first = first.or(() -> Optional.of(location));
  }

  void giveNotice() {
    List<String> clauses = new ArrayList<>();
    if (!unused.isEmpty()) {
      clauses.add("not used, as they only matter to a deployment: " + String.join(", ", unused));
    }
    if (catalog.isPresent() || schema.isPresent()) {
      clauses.add("the orchestrator's catalog and schema still qualify table names");
    }
    if (usesPolars) {
      clauses.add("dataframe_backend POLARS runs on Spark");
    }
    first.ifPresent(location -> problems.notice(location, String.join("; ", clauses)));
  }

  private void readOrchestrator(Yaml.Mapping orchestrator, VariableScope outer) {
    VariableScope scope = resolver.enter(orchestrator, outer);
    Optional<String> type =
        orchestrator
            .get("type")
            .map(value -> resolver.resolve(value, scope))
            .flatMap(value -> problems.choice(value, "the orchestrator's 'type'", ORCHESTRATORS));
    if (type.filter(DECLARATIVE::contains).isPresent()) {
      catalog = orchestrator.get("catalog").flatMap(value -> name(value, "catalog", scope));
      schema =
          Stream.of("schema", "target", "database")
              .flatMap(key -> orchestrator.get(key).stream())
              .findFirst()
              .flatMap(value -> name(value, "schema", scope));
    }
  }

  private Optional<Yaml.Text> name(Yaml value, String key, VariableScope scope) {
    String what = "the orchestrator's '%s'".formatted(key);
    return SecretUses.name(resolver.resolve(value, scope), what, value.location(), problems);
  }
}
