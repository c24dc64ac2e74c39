package io.sluice;

import io.sluice.catalog.CatalogErrors;
import io.sluice.catalog.Namespaces;
import io.sluice.catalog.StoredViews;
import io.sluice.catalog.TableStore;
import io.sluice.catalog.Views;
import io.sluice.catalog.WarehouseStore;
import io.sluice.catalyst.Catalogs;
import io.sluice.error.ErrorCode;
import io.sluice.error.Refusals;
import io.sluice.error.Suggestions;
import io.sluice.format.delta.protocol.DeclaredColumns;
import io.sluice.name.TableName;
import io.sluice.shim.Versions;
import io.sluice.statement.CreateStatement;
import io.sluice.statement.CreateStatement.Existing;
import io.sluice.statement.InsertIntoOptions;
import io.sluice.statement.NamedTable;
import io.sluice.statement.Procedure;
import io.sluice.statement.TableChanges;
import io.sluice.statement.TableCreation;
import io.sluice.view.SessionViews;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.connector.catalog.Identifier;
import org.apache.spark.sql.connector.catalog.NamespaceChange;
import org.apache.spark.sql.connector.catalog.ProcedureCatalog;
import org.apache.spark.sql.connector.catalog.SupportsNamespaces;
import org.apache.spark.sql.connector.catalog.Table;
import org.apache.spark.sql.connector.catalog.TableCatalog;
import org.apache.spark.sql.connector.catalog.TableCatalogCapability;
import org.apache.spark.sql.connector.catalog.TableChange;
import org.apache.spark.sql.connector.catalog.TableInfo;
import org.apache.spark.sql.connector.catalog.procedures.UnboundProcedure;
import org.apache.spark.sql.util.CaseInsensitiveStringMap;

/**
 * The catalog {@code pipeline}, which the session extension registers: the tables of a warehouse
 * folder, the session's virtual views in the namespace {@code live}, and procedures in {@code
 * system}.
 */
public final class PipelineCatalog implements Catalogs.Own, SupportsNamespaces, ProcedureCatalog {
  private static final String[] LIVE = {SessionViews.NAMESPACE};

  private String name = SessionViews.CATALOG;

  @Override
  public void initialize(String catalogName, CaseInsensitiveStringMap options) {
    Versions.require();
    this.name = catalogName;
    for (String key : options.keySet()) {
      if (!key.equalsIgnoreCase("warehouse")) {
        throw new Refusals("use", name)
            .of(
                ErrorCode.OPTION_UNKNOWN,
                "spark.sql.catalog.%s.%s is not a setting".formatted(name, key),
                "Did you mean 'warehouse'?");
      }
    }
  }

  @Override
  public String name() {
    return name;
  }

  @Override
  public Set<TableCatalogCapability> capabilities() {
    return Set.of(
        TableCatalogCapability.SUPPORT_COLUMN_DEFAULT_VALUE,
        TableCatalogCapability.SUPPORTS_CREATE_TABLE_WITH_GENERATED_COLUMNS,
        TableCatalogCapability.SUPPORTS_CREATE_TABLE_WITH_IDENTITY_COLUMNS);
  }

  @Override
  public String[] defaultNamespace() {
    return new String[] {Namespaces.DEFAULT};
  }

  @Override
  public String[][] listNamespaces() {
    return listNamespaces(new String[0]);
  }

  @Override
  public String[][] listNamespaces(String[] parent) {
    require(parent);
    Stream<List<String>> stored =
        isLive(parent) ? Stream.empty() : namespaces().list(List.of(parent)).stream();
    return Stream.concat(stored, parent.length == 0 ? Stream.of(List.of(LIVE)) : Stream.empty())
        .map(parts -> parts.toArray(String[]::new))
        .toArray(String[][]::new);
  }

  @Override
  public Map<String, String> loadNamespaceMetadata(String[] namespace) {
    require(namespace);
    if (isLive(namespace)) {
      return Map.of(SupportsNamespaces.PROP_COMMENT, "This session's virtual views");
    }
    Map<String, String> properties = namespaces().properties(List.of(namespace));
    properties.put(SupportsNamespaces.PROP_LOCATION, namespaces().location(List.of(namespace)));
    return properties;
  }

  @Override
  public void createNamespace(String[] namespace, Map<String, String> properties) {
    if (namespaceExists(namespace)) {
      throw CatalogErrors.namespaceExists(namespace);
    }
    namespaces().store(List.of(namespace), properties);
  }

  @Override
  public void alterNamespace(String[] namespace, NamespaceChange... changes) {
    require(namespace);
    Map<String, String> properties = namespaces().properties(List.of(namespace));
    for (NamespaceChange change : changes) {
      if (change instanceof NamespaceChange.SetProperty set) {
        properties.put(set.property(), set.value());
      } else {
        properties.remove(((NamespaceChange.RemoveProperty) change).property());
      }
    }
    namespaces().store(List.of(namespace), properties);
  }

  @Override
  public boolean dropNamespace(String[] namespace, boolean cascade) {
    require(namespace);
    if (namespace.length == 0 || isLive(namespace)) {
      throw new Refusals("drop", new TableName(Optional.of(name), List.of(namespace)).toString())
          .of(
              ErrorCode.UNSUPPORTED,
              "it always exists, for the session's virtual views",
              "Drop the views or namespaces in it one by one.");
    }
    Identifier[] tables = listTables(namespace);
    String[][] below = listNamespaces(namespace);
    if (!cascade && tables.length + below.length > 0) {
      throw CatalogErrors.namespaceNotEmpty(namespace);
    }
    warehouse().checkFormatsIn(List.of(namespace));
    Arrays.stream(below).forEach(inner -> dropNamespace(inner, true));
    Arrays.stream(tables).forEach(this::dropTable);
    namespaces().remove(List.of(namespace));
    return true;
  }

  @Override
  public Identifier[] listTables(String[] namespace) {
    require(namespace);
    return (isLive(namespace)
            ? views().names().stream().map(view -> Identifier.of(LIVE, view))
            : warehouse().list(namespace).stream())
        .toArray(Identifier[]::new);
  }

  @Override
  public boolean tableExists(Identifier table) {
    return isLive(table.namespace())
        ? views().find(table.name()).isPresent()
        : warehouse().isTaken(table) || storedView(table).exists();
  }

  @Override
  public Table loadTable(Identifier table) {
    Optional<Table> placeholder = InsertIntoOptions.placeholder(table);
    if (placeholder.isPresent()) {
      return placeholder.get();
    }
    return isLive(table.namespace())
        ? Views.describe(session(), table.name())
            .orElseThrow(() -> CatalogErrors.noSuchTable(table))
        : storedView(table).describe().orElseGet(() -> load(table, Map.of()));
  }

  @Override
  public Table loadTable(Identifier table, String version) {
    return load(table, NamedTable.asOf(version));
  }

  @Override
  public Table loadTable(Identifier table, long timestamp) {
    return load(table, NamedTable.asOf(timestamp));
  }

  /** For callers of the catalog's API. Statements do not come here: each is one write. */
  @Override
  public Table createTable(Identifier table, TableInfo definition) {
    Map<String, String> properties = new HashMap<>(definition.properties());
    Optional<String> location = Optional.ofNullable(properties.remove(TableCatalog.PROP_LOCATION));
    Optional<String> comment = Optional.ofNullable(properties.remove(TableCatalog.PROP_COMMENT));
    List.of(TableCatalog.PROP_PROVIDER, TableCatalog.PROP_OWNER, TableCatalog.PROP_EXTERNAL)
        .forEach(properties::remove);
    new TableCreation(
            session(),
            new CreateStatement(
                nameOf(table),
                Existing.REFUSE,
                Optional.of(DeclaredColumns.schemaOf(List.of(definition.columns()))),
                List.of(definition.partitions()),
                properties,
                Map.of(),
                location,
                comment,
                false))
        .run(session().emptyDataFrame());
    return loadTable(table);
  }

  @Override
  public Table alterTable(Identifier table, TableChange... changes) {
    refuseView(table);
    TableChanges.alter(session(), load(table, Map.of()), List.of(changes));
    return loadTable(table);
  }

  @Override
  public void renameTable(Identifier from, Identifier to) {
    refuseView(from);
    TableChanges.rename(session(), nameOf(from), to);
    namespaces().keep(List.of(from.namespace()));
  }

  @Override
  public boolean dropTable(Identifier table) {
    if (isLive(table.namespace())) {
      return views().drop(table.name());
    }
    boolean exists = tableExists(table);
    if (exists) {
      if (!storedView(table).drop()) {
        TableChanges.drop(session(), nameOf(table));
      }
      namespaces().keep(List.of(table.namespace()));
    }
    return exists;
  }

  /** There is no trash to skip. */
  @Override
  public boolean purgeTable(Identifier table) {
    return dropTable(table);
  }

  @Override
  public UnboundProcedure loadProcedure(Identifier procedure) {
    String wanted = procedure.name().toLowerCase(Locale.ROOT);
    if (listProcedures(procedure.namespace()).length == 0 || !Procedure.NAMES.contains(wanted)) {
      throw new Refusals("call", nameOf(procedure).toString())
          .of(
              ErrorCode.NAME_INVALID,
              "there is no such procedure",
              "Did you mean %s.%s.%s?"
                  .formatted(
                      name,
                      Procedure.NAMESPACE,
                      Suggestions.nearest(wanted, Procedure.NAMES).orElseThrow()));
    }
    return new Procedure(name, wanted);
  }

  @Override
  public Identifier[] listProcedures(String[] namespace) {
    if (!String.join(".", namespace).equalsIgnoreCase(Procedure.NAMESPACE)) {
      return new Identifier[0];
    }
    return Procedure.NAMES.stream()
        .map(procedure -> Identifier.of(namespace, procedure))
        .toArray(Identifier[]::new);
  }

  private NamedTable load(Identifier table, Map<String, String> travel) {
    TableStore.Entry entry =
        warehouse().find(table).orElseThrow(() -> CatalogErrors.noSuchTable(table));
    return NamedTable.load(session(), nameOf(table), entry, travel)
        .orElseThrow(
            () ->
                new Refusals("use", nameOf(table).toString())
                    .of(
                        ErrorCode.TARGET_MISSING,
                        "there is no Delta table at its location '%s'".formatted(entry.target()),
                        "Restore the folder, or drop the table."));
  }

  private Catalogs.Name nameOf(Identifier table) {
    return new Catalogs.Name(this, table);
  }

  /** Spark gives a catalog no session, but makes a statement's own the active one. */
  private static SparkSession session() {
    return SparkSession.active();
  }

  private static SessionViews views() {
    return new SessionViews(session());
  }

  private WarehouseStore warehouse() {
    return new WarehouseStore(session(), name);
  }

  private StoredViews storedView(Identifier view) {
    return new StoredViews(session(), nameOf(view));
  }

  private Namespaces namespaces() {
    return new Namespaces(session(), name);
  }

  private static boolean isLive(String[] namespace) {
    return namespace.length == 1 && namespace[0].equalsIgnoreCase(SessionViews.NAMESPACE);
  }

  private void require(String[] namespace) {
    if (namespace.length > 0 && !isLive(namespace) && !namespaces().exists(List.of(namespace))) {
      throw CatalogErrors.noSuchNamespace(namespace);
    }
  }

  private void refuseView(Identifier table) {
    if (isLive(table.namespace())) {
      throw new Refusals("alter", nameOf(table).toString())
          .of(
              ErrorCode.UNSUPPORTED,
              "it is a virtual view",
              "Define it again with pipeline_view_name.");
    }
  }
}
