package io.sluice.catalog;

import io.sluice.error.ErrorCode;
import io.sluice.error.Refusals;
import io.sluice.format.delta.read.Metastore;
import io.sluice.spec.TargetSpec;
import java.util.Optional;
import org.apache.spark.sql.connector.catalog.Identifier;

/** Table names in the session catalog's metastore. */
record SessionStore(Metastore metastore) implements TableStore {
  @Override
  public boolean isTaken(Identifier name) {
    return metastore.find(name).isPresent();
  }

  @Override
  public Optional<Entry> find(Identifier name) {
    Optional<Metastore.Entry> found = metastore.find(name);
    if (found.isPresent() && found.get().target().isEmpty()) {
      throw refusals(name)
          .of(
              ErrorCode.TARGET_NOT_DELTA,
              "it is a view, or a table of another format",
              "Drop it first, or choose another name.");
    }
    return found.map(entry -> new Entry(entry.target().orElseThrow(), entry.isManaged()));
  }

  /** The metastore would refuse such a name only once the rows were written. */
  @Override
  public String defaultLocation(Identifier name) {
    if (name.namespace().length != 1 || !name.name().matches("\\w+")) {
      throw refusals(name)
          .of(
              ErrorCode.NAME_INVALID,
              "the session catalog takes only database.table, in letters, digits and '_'",
              "Choose such a name, or name a folder by its path.");
    }
    return metastore.defaultLocation(name);
  }

  @Override
  public void enter(Identifier name, Entry entry) {
    metastore.enter(name, entry.target().path(), entry.isManaged());
  }

  @Override
  public void drop(Identifier name) {
    metastore.drop(name);
  }

  @Override
  public void rename(Identifier from, Identifier to) {
    metastore.rename(from, to);
  }

  private static Refusals refusals(Identifier name) {
    return new Refusals("use", name.toString());
  }

  @Override
  public boolean isAt(Identifier name, String path) {
    Optional<TargetSpec> target = metastore.find(name).flatMap(Metastore.Entry::target);
    return target.isPresent() && TableStore.isSame(metastore.session(), target.get().path(), path);
  }
}
