package io.sluice.catalog;

import io.sluice.error.ErrorCode;
import io.sluice.storage.TargetLocation;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.connector.catalog.SupportsNamespaces;

/** A warehouse's namespaces: the folders that were created as one, or that hold a table. */
public record Namespaces(WarehouseFolders folders) {
  public static final String DEFAULT = "default";

  /** What the file holds. */
  record Stored(Map<String, String> properties) {}

  public Namespaces(SparkSession session, String catalog) {
    this(new WarehouseFolders(session, catalog));
  }

  public boolean exists(List<String> name) {
    if (name.size() == 1 && name.get(0).equalsIgnoreCase(DEFAULT)) {
      return true;
    }
    return WarehouseFolders.isName(name)
        && !folders.isTable(name)
        && (folders.has(name, WarehouseFolders.NAMESPACE_FILE)
            || folders.children(name).stream()
                .anyMatch(
                    child ->
                        folders.isTable(child)
                            || folders.has(child, StoredViews.FILE)
                            || exists(child)));
  }

  public List<List<String>> list(List<String> parent) {
    Stream<List<String>> always = parent.isEmpty() ? Stream.of(List.of(DEFAULT)) : Stream.empty();
    return Stream.concat(always, folders.children(parent).stream().filter(this::exists))
        .distinct()
        .toList();
  }

  public Map<String, String> properties(List<String> name) {
    Optional<Stored> stored = folders.read(name, WarehouseFolders.NAMESPACE_FILE, Stored.class);
    return new TreeMap<>(stored.map(Stored::properties).orElse(Map.of()));
  }

  public String location(List<String> name) {
    return folders.place(name).refusals().target();
  }

  /** Creates it, or replaces its properties. */
  public void store(List<String> name, Map<String, String> properties) {
    TargetLocation place = folders.freePlace(name);
    checkApartFromSessionTables(name);
    if (folders.isTable(name)) {
      throw folders.invalidName(name, "it is a table", "Choose another name for the namespace.");
    }
    if (properties.containsKey(SupportsNamespaces.PROP_LOCATION)) {
      throw folders
          .refusals(name)
          .of(
              ErrorCode.UNSUPPORTED,
              "a namespace is always a folder of the warehouse",
              "Give its tables a LOCATION instead.");
    }
    WarehouseFolders.write(place, WarehouseFolders.NAMESPACE_FILE, new Stored(properties));
  }

  /** Once it holds no table. Files that are no table's stay, and their folder with them. */
  public void remove(List<String> name) {
    folders.remove(name, WarehouseFolders.NAMESPACE_FILE);
  }

  /** Keeps a namespace that only its tables implied, after the last of them has gone. */
  public void keep(List<String> name) {
    if (!exists(name) && !name.isEmpty()) {
      store(name, Map.of());
    }
  }

  /**
   * A table of the session catalog takes everything in its folder along when it is overwritten or
   * dropped.
   */
  void checkApartFromSessionTables(List<String> name) {
    List<String> top = name.subList(0, 1);
    if (folders.children(List.of()).contains(List.of(top.get(0).toLowerCase(Locale.ROOT)))
        && !exists(top)
        && folders.isSessionTable(top.get(0))) {
      throw folders.invalidName(
          name,
          "its folder would lie in that of the session catalog's table default.%s"
              .formatted(top.get(0)),
          "Choose another namespace, or set spark.sql.catalog.pipeline.warehouse.");
    }
  }
}
