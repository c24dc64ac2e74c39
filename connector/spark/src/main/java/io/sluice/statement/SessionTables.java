package io.sluice.statement;

import io.sluice.catalog.TableStore;
import io.sluice.catalyst.Catalogs;
import io.sluice.format.delta.read.Metastore;
import io.sluice.interop.Unchecked;
import io.sluice.options.StoredOptions;
import io.sluice.stored.StoredFormat;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.connector.catalog.DelegatingCatalogExtension;
import org.apache.spark.sql.connector.catalog.Identifier;
import org.apache.spark.sql.connector.catalog.Table;
import org.apache.spark.sql.connector.catalog.TableChange;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Sits under Delta's session catalog, and takes the tables that Sluice created or that store sink
 * options or writers. All others pass through untouched.
 */
public final class SessionTables extends DelegatingCatalogExtension {
  private static final Logger LOG = LoggerFactory.getLogger(SessionTables.class);

  private final SparkSession session;

  public SessionTables(SparkSession session) {
    this.session = session;
  }

  @Override
  public Table loadTable(Identifier name) {
    Table plain = Unchecked.call(() -> super.loadTable(name));
    return governed(name, plain, Map.of()).map(Table.class::cast).orElse(plain);
  }

  @Override
  public Table loadTable(Identifier name, String version) {
    return governed(name, NamedTable.asOf(version))
        .<Table>map(table -> table)
        .orElseGet(() -> Unchecked.call(() -> super.loadTable(name, version)));
  }

  @Override
  public Table loadTable(Identifier name, long timestamp) {
    return governed(name, NamedTable.asOf(timestamp))
        .<Table>map(table -> table)
        .orElseGet(() -> Unchecked.call(() -> super.loadTable(name, timestamp)));
  }

  @Override
  public Table alterTable(Identifier name, TableChange... changes) {
    Optional<NamedTable> table = governed(name, Map.of());
    if (table.isEmpty()) {
      return Unchecked.call(() -> super.alterTable(name, changes));
    }
    TableChanges.alter(session, table.get(), List.of(changes));
    return loadTable(name);
  }

  @Override
  public boolean dropTable(Identifier name) {
    return drop(name) || super.dropTable(name);
  }

  @Override
  public boolean purgeTable(Identifier name) {
    return drop(name) || super.purgeTable(name);
  }

  @Override
  public void renameTable(Identifier from, Identifier to) {
    if (governed(from, Map.of()).isPresent()) {
      TableChanges.rename(session, new Catalogs.Name(this, from), to);
    } else {
      Unchecked.call(
          () -> {
            super.renameTable(from, to);
            return to;
          });
    }
  }

  private boolean drop(Identifier name) {
    boolean isOurs;
    try {
      isOurs = governed(name, Map.of()).isPresent();
    } catch (Exception unreadable) { // A broken table can be dropped too.
      StoredFormat.rethrowIfNewer(unreadable);
      LOG.debug("Leaving {} to Spark", name, unreadable);
      return false;
    }
    if (isOurs) {
      TableChanges.drop(session, new Catalogs.Name(this, name));
    }
    return isOurs;
  }

  private Optional<NamedTable> governed(Identifier name, Map<String, String> travel) {
    return governed(name, Unchecked.call(() -> super.loadTable(name)), travel);
  }

  private Optional<NamedTable> governed(Identifier name, Table plain, Map<String, String> travel) {
    Metastore.Entry entry = new Metastore(session).entryOf(plain).orElse(null);
    if (entry == null || entry.target().isEmpty() || !(entry.isMarked() || storesOptions(entry))) {
      return Optional.empty();
    }
    TableStore.Entry place = new TableStore.Entry(entry.target().get(), entry.isManaged());
    return NamedTable.load(session, new Catalogs.Name(this, name), place, travel);
  }

  private static boolean storesOptions(Metastore.Entry entry) {
    Map<String, String> properties = entry.propertiesInLog().get();
    // A newer table may store them under keys that this version does not know.
    StoredFormat.checkTable(properties, entry.target().orElseThrow().path());
    return StoredOptions.shares(properties)
        || StoredOptions.governsRows(StoredOptions.in(properties))
        || properties.keySet().stream().anyMatch(key -> key.startsWith("sluice.shared."));
  }
}
