package io.sluice.catalog;

import io.sluice.catalyst.Catalogs;
import io.sluice.error.ErrorCode;
import io.sluice.error.Refusals;
import io.sluice.name.Names;
import io.sluice.name.TableName;
import io.sluice.spec.Format;
import io.sluice.spec.SinkSpec;
import io.sluice.spec.TableDirectory;
import io.sluice.spec.TargetSpec;
import io.sluice.storage.TargetLocation;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.hadoop.fs.Path;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.connector.catalog.Identifier;

/** The named tables of one write. A new one gets its name only once its first commit has landed. */
public final class NamedTargets implements TableDirectory {

  private final SparkSession session;
  private final Map<TableName, Located> located = new LinkedHashMap<>();

  private record Located(Catalogs.Name name, TableStore store, TableStore.Entry entry) {}

  public NamedTargets(SparkSession session) {
    this.session = session;
  }

  /** A catalog that is named apart brings its own default namespace. */
  public static Catalogs.Name resolve(SparkSession session, TableName name) {
    if (name.catalog().isEmpty()) {
      return Catalogs.resolve(session, name.parts());
    }
    String catalog = name.catalog().get();
    if (!Catalogs.isCatalog(session, catalog)) {
      throw new Refusals("use", name.toString())
          .of(
              ErrorCode.OPTION_INVALID,
              "the session has no catalog '%s'".formatted(catalog),
              "Set catalog_name to pipeline or spark_catalog.");
    }
    List<String> parts = new ArrayList<>(name.parts());
    if (parts.size() == 1) {
      parts.add(
          0,
          session.catalog().currentCatalog().equalsIgnoreCase(catalog)
              ? session.catalog().currentDatabase()
              : Namespaces.DEFAULT);
    }
    parts.add(0, catalog);
    return Catalogs.resolve(session, parts);
  }

  @Override
  public synchronized String locate(TableName given) {
    return located.computeIfAbsent(given, this::find).entry().target().path();
  }

  private Located find(TableName given) {
    Catalogs.Name name = resolve(session, given);
    TableStore store = TableStore.of(session, name);
    Identifier table = name.table();
    TableStore.Entry entry =
        store.find(table).orElseGet(() -> new TableStore.Entry(store.defaultLocation(table), true));
    return new Located(name, store, entry);
  }

  /** For a statement, which has resolved its table already. */
  public synchronized void add(Catalogs.Name name, TableStore.Entry entry) {
    located.put(TableName.of(name.parts()), new Located(name, TableStore.of(session, name), entry));
  }

  @Override
  public synchronized void settle() {
    for (Located table : located.values()) {
      // The warehouse knows a managed table by its folder.
      if (!(table.name().isOwn() && table.entry().isManaged())) {
        settle(table.store(), table.name().table(), table.entry());
        Identifier quarantine = table.name().withSuffix(SinkSpec.QUARANTINE_SUFFIX).table();
        TargetSpec target = table.entry().target();
        Optional<String> path = Names.beside(target.path(), SinkSpec.QUARANTINE_SUFFIX);
        if (path.isPresent()) {
          TargetSpec beside = TargetSpec.at(path.get(), Format.DELTA, target.storageOptions());
          settle(
              table.store(), quarantine, new TableStore.Entry(beside, table.entry().isManaged()));
        }
      }
    }
  }

  private void settle(TableStore store, Identifier name, TableStore.Entry entry) {
    TargetLocation place = new TargetLocation(session, entry.target());
    boolean exists =
        place.get(() -> place.storage().files().exists(new Path(place.root(), "_delta_log")));
    if (exists && !store.isTaken(name)) {
      store.enter(name, entry);
    } else if (!exists && store.isAt(name, entry.target().path())) {
      store.drop(name);
    }
  }
}
