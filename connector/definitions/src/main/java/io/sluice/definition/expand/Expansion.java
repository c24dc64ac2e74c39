package io.sluice.definition.expand;

import io.sluice.definition.keys.NodeKeys;
import io.sluice.definition.yaml.Problems;
import io.sluice.definition.yaml.Yaml;
import io.sluice.error.Location;
import io.sluice.keys.ObjectKind;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;

/**
 * Turns a pipeline as it is written into plain values. It takes out the keys that objects inherit,
 * and leaves each {@code func_name} step and each custom writer the {@code dataframe_api} that
 * holds for it.
 */
record Expansion(Resolver resolver, Deployment deployment, Problems problems) {
  private static final String API = "dataframe_api";
  private static final String BACKEND = "dataframe_backend";
  private static final Set<String> INHERITED = Set.copyOf(NodeKeys.INHERITED.names());

  /** What an object has from those around it. */
  private record Inherited(VariableScope scope, boolean isNative, boolean isPolars) {}

  /** The settings are a stack's, and may name an API and a backend. */
  Yaml expand(Yaml pipeline, Yaml.Mapping settings, VariableScope scope) {
    Yaml expanded =
        expand(
            pipeline, ObjectKind.PIPELINE, inherit(settings, new Inherited(scope, false, false)));
    deployment.giveNotice();
    return expanded;
  }

  private Yaml expand(Yaml written, ObjectKind kind, Inherited outer) {
    Supplier<Yaml> expansion =
        () -> {
          Yaml value = resolver.resolve(written, outer.scope());
          if (value instanceof Yaml.Sequence list) {
            return list.map(item -> expand(item, kind.item(), outer));
          }
          return value instanceof Yaml.Mapping keys ? expandKeys(keys, kind, outer) : value;
        };
    return problems.budget().within(written.location(), expansion);
  }

  private Yaml expandKeys(Yaml.Mapping mapping, ObjectKind kind, Inherited outer) {
    Inherited own = kind.isObject() ? inherit(mapping, enter(mapping, kind, outer)) : outer;
    Map<String, Yaml.Entry> entries = new LinkedHashMap<>();
    for (Yaml.Entry entry : mapping.entries()) {
      if ((kind.isObject() && INHERITED.contains(entry.key().toLowerCase(Locale.ROOT)))
          || deployment.takes(kind, entry, own.scope())) {
        continue;
      }
      Optional<String> key = resolver.name(entry.key(), entry.location(), "a key", own.scope());
      Yaml value = expand(entry.value(), kind.child(key.orElse("").toLowerCase(Locale.ROOT)), own);
      if (key.isPresent()
          && entries.putIfAbsent(key.get(), new Yaml.Entry(key.get(), entry.location(), value))
              != null) {
        problems.invalid(entry.location(), "'%s' is set twice".formatted(key.get()), "Keep one.");
      }
    }
    Location location = mapping.location();
    // Native Polars has the methods that Narwhals copies.
    boolean calls =
        kind == ObjectKind.STEP
            ? mapping.get("func_name").isPresent()
            : kind == ObjectKind.SINK && mapping.get("custom_writer").isPresent();
    if (calls && own.isNative() && !own.isPolars()) {
      entries.put(API, new Yaml.Entry(API, location, new Yaml.Text("NATIVE", location)));
    }
    return new Yaml.Mapping(List.copyOf(entries.values()), location);
  }

  private Inherited enter(Yaml.Mapping object, ObjectKind kind, Inherited outer) {
    VariableScope scope = resolver.enter(object, outer.scope());
    if (kind == ObjectKind.PIPELINE || kind == ObjectKind.NODE) {
      scope = scope.inside(kind == ObjectKind.NODE ? "pipeline_node" : "pipeline", object);
    }
    return new Inherited(scope, outer.isNative(), outer.isPolars());
  }

  private Inherited inherit(Yaml.Mapping object, Inherited outer) {
    Optional<Boolean> isPolars = choice(object, BACKEND, outer).map("POLARS"::equals);
    if (isPolars.orElse(false)) {
      deployment.notePolars(object.get(BACKEND).orElseThrow().location());
    }
    return new Inherited(
        outer.scope(),
        choice(object, API, outer).map("NATIVE"::equals).orElse(outer.isNative()),
        isPolars.orElse(outer.isPolars()));
  }

  private Optional<String> choice(Yaml.Mapping object, String key, Inherited at) {
    return object
        .get(key)
        .map(value -> resolver.resolve(value, at.scope()))
        .flatMap(value -> problems.choice(value, "'" + key + "'", NodeKeys.INHERITED.words(key)));
  }
}
