package io.sluice.format.delta.read;

import io.sluice.catalyst.Catalogs;
import io.sluice.catalyst.Plans;
import io.sluice.catalyst.Sessions;
import io.sluice.interop.Scala;
import io.sluice.interop.Unchecked;
import io.sluice.shim.SparkShims;
import io.sluice.spec.Format;
import io.sluice.spec.TargetSpec;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Function;
import java.util.function.Supplier;
import org.apache.commons.lang3.reflect.FieldUtils;
import org.apache.hadoop.fs.Path;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.SparkSessionExtensions;
import org.apache.spark.sql.catalyst.TableIdentifier;
import org.apache.spark.sql.catalyst.analysis.NoSuchNamespaceException;
import org.apache.spark.sql.catalyst.analysis.NoSuchTableException;
import org.apache.spark.sql.catalyst.catalog.CatalogTable;
import org.apache.spark.sql.catalyst.catalog.CatalogTableType;
import org.apache.spark.sql.catalyst.catalog.SessionCatalog;
import org.apache.spark.sql.catalyst.plans.logical.OneRowRelation;
import org.apache.spark.sql.connector.catalog.CatalogExtension;
import org.apache.spark.sql.connector.catalog.CatalogPlugin;
import org.apache.spark.sql.connector.catalog.DelegatingCatalogExtension;
import org.apache.spark.sql.connector.catalog.Identifier;
import org.apache.spark.sql.connector.catalog.Table;
import org.apache.spark.sql.connector.catalog.V1Table;
import org.apache.spark.sql.delta.DeltaLog;
import org.apache.spark.sql.delta.DeltaTableUtils;
import org.apache.spark.sql.delta.catalog.AbstractDeltaCatalog;
import org.apache.spark.sql.delta.catalog.DeltaTableV2;
import org.apache.spark.sql.execution.command.SetCommand;
import org.apache.spark.sql.execution.datasources.DataSource;
import org.apache.spark.sql.types.StructType;

/** The session catalog's own records. Sluice's tables are Delta tables there, for any reader. */
public record Metastore(SparkSession session) {
  private static final String MARK = "sluice.table";

  /**
   * One table's record.
   *
   * @param target empty for a view, or a table of another format
   * @param isMarked whether Sluice entered it
   */
  public record Entry(
      Optional<TargetSpec> target,
      boolean isManaged,
      boolean isMarked,
      Supplier<Map<String, String>> propertiesInLog) {}

  /**
   * Puts a catalog of Sluice's between Delta's session catalog and Spark's. Delta's passes on any
   * table that it does not know, so this works whoever configured it.
   */
  public static void install(
      SparkSessionExtensions extensions, Function<SparkSession, CatalogExtension> between) {
    extensions.injectHintResolutionRule(
        session -> {
          // Not before the first query: a SET may still choose another session catalog.
          AtomicBoolean isInserted = new AtomicBoolean();
          return Plans.rule(
              plan -> {
                synchronized (isInserted) {
                  if (!(plan instanceof SetCommand) && !isInserted.getAndSet(true)) {
                    insert(session, between);
                  }
                }
                return plan;
              });
        });
  }

  private static void insert(
      SparkSession session, Function<SparkSession, CatalogExtension> between) {
    if (sessionCatalog(session).orElse(null) instanceof AbstractDeltaCatalog delta) {
      CatalogExtension own = between.apply(session);
      own.setDelegateCatalog(delegateOf(delta));
      delta.setDelegateCatalog(own);
    }
  }

  /** Of a table that Spark's session catalog has loaded. */
  public Optional<Entry> entryOf(Table loaded) {
    return loaded instanceof V1Table table
        ? Optional.of(entryOf(table.v1Table()))
        : Optional.empty();
  }

  public Optional<Entry> find(Identifier name) {
    try {
      return Optional.of(entryOf(catalog().getTableMetadata(identify(name))));
    } catch (NoSuchTableException | NoSuchNamespaceException missing) {
      return Optional.empty();
    }
  }

  /** Whether the session catalog is Delta's, without which a table's name would skip its rules. */
  public boolean isWatched() {
    if (!isInserted()) {
      Plans.frame(session, new OneRowRelation()); // The session may not have analyzed anything yet.
    }
    return isInserted();
  }

  private boolean isInserted() {
    return sessionCatalog(session).orElse(null) instanceof AbstractDeltaCatalog delta
        && delegateOf(delta) instanceof CatalogExtension;
  }

  /** Spark refuses a database that is missing. */
  public String defaultLocation(Identifier name) {
    return new Path(catalog().defaultTablePath(identify(name))).toString();
  }

  /** Like Delta, it leaves the columns to the table's log. */
  public void enter(Identifier name, String location, boolean isManaged) {
    CatalogTable table =
        SparkShims.catalogTable(
            identify(name),
            isManaged ? CatalogTableType.MANAGED() : CatalogTableType.EXTERNAL(),
            DataSource.buildStorageFormatFromOptions(Scala.map(Map.of("path", location))),
            new StructType(),
            scala.Option.apply("delta"));
    catalog()
        .createTable(
            Plans.copy(table, Map.of("properties", Scala.map(Map.of(MARK, "true")))), true, false);
  }

  /** The metastore deletes a managed table's folder. */
  public void drop(Identifier name) {
    catalog().dropTable(identify(name), true, false);
  }

  /** The metastore moves a managed table's folder. */
  public void rename(Identifier from, Identifier to) {
    catalog().renameTable(identify(from), identify(to));
  }

  private Entry entryOf(CatalogTable table) {
    Map<String, String> settings = new HashMap<>(Scala.javaMap(table.storage().properties()));
    settings.keySet().removeIf(key -> !key.matches("d?fs\\..*"));
    return new Entry(
        DeltaTableUtils.isDeltaTable(table)
            ? Optional.of(
                TargetSpec.at(new Path(table.location()).toString(), Format.DELTA, settings))
            : Optional.empty(),
        table.tableType().equals(CatalogTableType.MANAGED()),
        table.properties().contains(MARK),
        () ->
            Scala.javaMap(
                DeltaLog.forTable(session, table, Scala.map(settings))
                    .update(false, Scala.none(), scala.Option.apply(table))
                    .metadata()
                    .configuration()));
  }

  private SessionCatalog catalog() {
    return Sessions.classic(session).sessionState().catalog();
  }

  private static TableIdentifier identify(Identifier name) {
    return new TableIdentifier(name.name(), scala.Option.apply(String.join(".", name.namespace())));
  }

  /** Empty if it cannot be loaded, which Spark reports to the first statement that needs it. */
  private static Optional<CatalogPlugin> sessionCatalog(SparkSession session) {
    try {
      return Optional.of(
          Catalogs.resolve(session, List.of(Catalogs.SESSION, "default", "any")).catalog());
    } catch (Exception misconfigured) { // Scala does not declare SparkException.
      return Optional.empty();
    }
  }

  private static CatalogPlugin delegateOf(DelegatingCatalogExtension catalog) {
    return (CatalogPlugin) Unchecked.call(() -> FieldUtils.readField(catalog, "delegate", true));
  }

  public static Optional<TargetSpec> targetOf(Table table) {
    return table instanceof DeltaTableV2 delta
        ? Optional.of(
            TargetSpec.at(
                delta.deltaLog().dataPath().toString(),
                Format.DELTA,
                Scala.javaMap(delta.deltaLog().options())))
        : Optional.empty();
  }
}
