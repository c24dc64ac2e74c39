package io.sluice.catalog;

import io.sluice.error.ErrorCode;
import io.sluice.error.Refusals;
import io.sluice.filesystem.Folders;
import io.sluice.format.delta.table.DeltaTarget;
import io.sluice.spec.TargetSpec;
import io.sluice.storage.TargetLocation;
import io.sluice.stored.StoredFormat;
import io.sluice.write.FormatChecks;
import java.io.IOException;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.connector.catalog.Identifier;

/**
 * Table names as folders, with no metastore. The folder of a table with a LOCATION holds only that.
 */
public record WarehouseStore(SparkSession session, WarehouseFolders folders) implements TableStore {

  /** What the file of a table with a LOCATION holds. */
  record External(String location) {}

  public WarehouseStore(SparkSession session, String catalog) {
    this(session, new WarehouseFolders(session, catalog));
  }

  public List<Identifier> list(String[] namespace) {
    return folders.children(List.of(namespace)).stream()
        .map(parts -> Identifier.of(namespace, parts.get(parts.size() - 1)))
        .filter(name -> isTaken(name) || hasView(name))
        .toList();
  }

  /** Refuses a namespace with anything newer in it, before a cascade drops the rest. */
  public void checkFormatsIn(List<String> namespace) {
    for (Identifier name : list(namespace.toArray(String[]::new))) {
      find(name).ifPresent(entry -> FormatChecks.ofTarget(session, entry.target()));
    }
    new Namespaces(folders).list(namespace).forEach(this::checkFormatsIn);
  }

  @Override
  public boolean isTaken(Identifier name) {
    return !isSessionCatalogs(name) && folders.isTable(partsOf(name));
  }

  @Override
  public Optional<Entry> find(Identifier name) {
    if (!isTaken(name)) {
      return Optional.empty();
    }
    Optional<String> location =
        folders
            .read(partsOf(name), WarehouseFolders.LOCATION_FILE, External.class)
            .map(External::location);
    String path = location.orElseGet(() -> folders.place(partsOf(name)).root().toString());
    return Optional.of(new Entry(path, location.isEmpty()));
  }

  @Override
  public boolean isAt(Identifier name, String path) {
    return find(name).filter(entry -> entry.target().path().equals(path)).isPresent();
  }

  @Override
  public String defaultLocation(Identifier name) {
    return freePlace(name).root().toString();
  }

  @Override
  public void enter(Identifier name, Entry entry) {
    if (!entry.isManaged() && !isTaken(name)) {
      TargetLocation place = freePlace(name);
      Path file = new Path(place.root(), WarehouseFolders.LOCATION_FILE);
      External content = new External(entry.target().path());
      place.get(() -> place.storage().create(file, StoredFormat.CATALOG_ENTRY.write(content)));
    }
  }

  @Override
  public void drop(Identifier name) {
    Optional<Entry> entry = find(name);
    if (entry.isPresent() && entry.get().isManaged()) {
      TargetLocation place = folders.place(partsOf(name));
      new DeltaTarget(session, entry.get().target()).drop();
      place.run(() -> place.storage().delete(place.root()));
    } else if (entry.isPresent()) {
      folders.remove(partsOf(name), WarehouseFolders.LOCATION_FILE);
    }
  }

  @Override
  public void rename(Identifier from, Identifier to) {
    TargetLocation source = folders.place(partsOf(from));
    TargetLocation destination = freePlace(to);
    FileSystem files = source.storage().files();
    source.run(
        () -> {
          // Hadoop would move the folder into one that exists.
          if (files.exists(destination.root())) {
            throw new IOException(
                "the folder %s is in the way".formatted(destination.root().getName()));
          }
          files.mkdirs(destination.root().getParent());
          if (!files.rename(source.root(), destination.root())) {
            throw new IOException("the folder could not be moved");
          }
        });
  }

  /** Refuses a location that a DROP of the name, or of its namespace, would delete. */
  public void checkExternal(Identifier name, TargetSpec location) {
    TargetLocation own = freePlace(name);
    TargetLocation external = new TargetLocation(session, location);
    Refusals refusals = folders.refusals(partsOf(name));
    if (folders.place(partsOf(name).subList(0, 1)).contains(external.root())
        || external.contains(own.root())) {
      throw refusals.of(
          ErrorCode.OPTION_CONFLICT,
          "its location overlaps its namespace's folder, where every table is managed and is"
              + " deleted when dropped",
          "Leave the location out, or choose one outside the warehouse.");
    }
    if (!own.get(() -> Folders.list(own.storage().files(), own.root())).isEmpty()) {
      throw refusals.of(
          ErrorCode.NAME_INVALID,
          "the warehouse's folder of that name holds other files",
          "Move them away, or choose another name.");
    }
  }

  private TargetLocation freePlace(Identifier name) {
    TargetLocation place = placeFor(name);
    if (hasView(name)) {
      throw folders.invalidName(
          partsOf(name), "it is a stored view", "Drop the view, or choose another name.");
    }
    return place;
  }

  boolean hasView(Identifier name) {
    return folders.has(partsOf(name), StoredViews.FILE);
  }

  /** The folder of a new table or view. */
  TargetLocation placeFor(Identifier name) {
    List<String> parts = partsOf(name);
    TargetLocation place = folders.freePlace(parts);
    if (isSessionCatalogs(name)) {
      throw folders.invalidName(
          parts,
          "a table without a namespace would share its folder with a table of the session"
              + " catalog",
          "Add a namespace, such as default.");
    }
    new Namespaces(folders).checkApartFromSessionTables(parts);
    if (new Namespaces(folders).exists(parts)) {
      throw folders.invalidName(parts, "it is a namespace", "Choose another name.");
    }
    return place;
  }

  private boolean isSessionCatalogs(Identifier name) {
    return name.namespace().length == 0 && folders.isSessionCatalogs();
  }

  static List<String> partsOf(Identifier name) {
    return Stream.concat(Arrays.stream(name.namespace()), Stream.of(name.name())).toList();
  }
}
