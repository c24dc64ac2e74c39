package io.sluice.frontend.dlt;

import io.sluice.definition.yaml.Yaml;
import java.util.List;
import java.util.stream.Stream;

/**
 * What the USE and SET statements above a statement, in its own file, have chosen.
 *
 * @param namespace nothing, a schema, or a catalog and a schema
 * @param settings Spark's
 */
record DltScope(List<String> namespace, List<Yaml.Entry> settings) {
  static final DltScope START = new DltScope(List.of(), List.of());

  /** Whether the name is {@code LIVE.x}, the old way to say that x is the pipeline's own. */
  static boolean isLive(List<String> name) {
    return name.size() == 2 && name.get(0).equalsIgnoreCase("live");
  }

  static List<String> withoutLive(List<String> name) {
    return isLive(name) ? name.subList(1, 2) : name;
  }

  List<String> qualified(List<String> name) {
    int missing = Math.max(0, namespace.size() + 1 - name.size());
    return Stream.concat(namespace.stream().limit(missing), name.stream()).toList();
  }

  DltScope inCatalog(String catalog) {
    return new DltScope(List.of(catalog, "default"), settings);
  }

  DltScope inSchema(List<String> schema) {
    return new DltScope(
        schema.size() == 1 && namespace.size() == 2
            ? List.of(namespace.get(0), schema.get(0))
            : schema,
        settings);
  }

  DltScope with(Yaml.Entry setting) {
    return new DltScope(
        namespace,
        Stream.concat(
                settings.stream().filter(other -> !other.key().equals(setting.key())),
                Stream.of(setting))
            .toList());
  }
}
