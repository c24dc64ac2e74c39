package io.sluice.table;

import io.sluice.error.ErrorCode;
import io.sluice.spec.Format;
import io.sluice.spec.TargetSpec;
import io.sluice.target.DeltaTarget;
import io.sluice.target.Place;
import java.io.IOException;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.connector.catalog.Identifier;

/**
 * Table names as folders, with no metastore. The folder of a table with a LOCATION holds only that.
 */
public final class WarehouseStore implements TableStore {
  private final SparkSession session;
  private final WarehouseFolders folders;

  public WarehouseStore(SparkSession session, String catalog) {
    this.session = session;
    this.folders = new WarehouseFolders(session, catalog);
  }

  public List<Identifier> list(String[] namespace) {
    return folders.children(List.of(namespace)).stream()
        .map(parts -> Identifier.of(namespace, parts.get(parts.size() - 1)))
        .filter(this::isTaken)
        .toList();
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
    Optional<String> location = folders.read(partsOf(name), WarehouseFolders.LOCATION_FILE);
    return Optional.of(
        new Entry(
            TargetSpec.at(
                location.orElseGet(() -> folders.place(partsOf(name)).root().toString()),
                Format.DELTA,
                Map.of()),
            location.isEmpty()));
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
      Place place = freePlace(name);
      place.get(
          () ->
              place
                  .storage()
                  .create(
                      new Path(place.root(), WarehouseFolders.LOCATION_FILE),
                      entry.target().path()));
    }
  }

  @Override
  public void drop(Identifier name) {
    find(name)
        .ifPresent(
            entry -> {
              if (entry.isManaged()) {
                new DeltaTarget(session, entry.target()).drop();
              }
              Place place = folders.place(partsOf(name));
              place.run(() -> place.storage().delete(place.root()));
            });
  }

  @Override
  public void rename(Identifier from, Identifier to) {
    Place source = folders.place(partsOf(from));
    Place destination = freePlace(to);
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

  private Place freePlace(Identifier name) {
    List<String> parts = partsOf(name);
    Place place = folders.freePlace(parts);
    if (isSessionCatalogs(name)) {
      throw folders
          .refusals(parts)
          .of(
              ErrorCode.NAME_INVALID,
              "a table without a namespace would share its folder with a table of the session"
                  + " catalog",
              "Add a namespace, such as default.");
    }
    if (new Namespaces(folders).exists(parts)) {
      throw folders
          .refusals(parts)
          .of(ErrorCode.NAME_INVALID, "it is a namespace", "Choose another name.");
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
