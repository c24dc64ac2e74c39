package io.sluice;

import io.sluice.bridge.CatalogErrors;
import io.sluice.bridge.SessionViews;
import io.sluice.error.ErrorCode;
import io.sluice.error.PipelineException;
import io.sluice.error.Refusals;
import io.sluice.table.Views;
import java.util.Map;
import java.util.Optional;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.connector.catalog.Identifier;
import org.apache.spark.sql.connector.catalog.NamespaceChange;
import org.apache.spark.sql.connector.catalog.SupportsNamespaces;
import org.apache.spark.sql.connector.catalog.Table;
import org.apache.spark.sql.connector.catalog.TableCatalog;
import org.apache.spark.sql.connector.catalog.TableChange;
import org.apache.spark.sql.connector.catalog.TableInfo;
import org.apache.spark.sql.util.CaseInsensitiveStringMap;

/**
 * The catalog {@code pipeline}, which the session extension registers. Its one namespace, {@code
 * live}, lists, describes and drops the session's virtual views.
 */
public final class PipelineCatalog implements TableCatalog, SupportsNamespaces {
  private String name = SessionViews.CATALOG;

  @Override
  public void initialize(String catalogName, CaseInsensitiveStringMap options) {
    this.name = catalogName;
  }

  @Override
  public String name() {
    return name;
  }

  @Override
  public String[] defaultNamespace() {
    return new String[] {SessionViews.NAMESPACE};
  }

  @Override
  public String[][] listNamespaces() {
    return new String[][] {defaultNamespace()};
  }

  @Override
  public String[][] listNamespaces(String[] parent) {
    if (parent.length == 0) {
      return listNamespaces();
    }
    requireLive(parent);
    return new String[0][];
  }

  @Override
  public Map<String, String> loadNamespaceMetadata(String[] namespace) {
    requireLive(namespace);
    return Map.of(SupportsNamespaces.PROP_COMMENT, "This session's virtual views");
  }

  @Override
  public Identifier[] listTables(String[] namespace) {
    if (namespace.length == 0) {
      return new Identifier[0];
    }
    requireLive(namespace);
    return views().names().stream()
        .map(view -> Identifier.of(defaultNamespace(), view))
        .toArray(Identifier[]::new);
  }

  @Override
  public Table loadTable(Identifier table) {
    return Optional.of(table)
        .filter(named -> isLive(named.namespace()))
        .flatMap(named -> Views.describe(SparkSession.active(), named.name()))
        .orElseThrow(() -> CatalogErrors.noSuchTable(table));
  }

  @Override
  public boolean dropTable(Identifier table) {
    return isLive(table.namespace()) && views().drop(table.name());
  }

  @Override
  public Table createTable(Identifier table, TableInfo definition) {
    throw readOnly(table.toString(), "create a table");
  }

  @Override
  public Table alterTable(Identifier table, TableChange... changes) {
    throw readOnly(table.toString(), "alter a view");
  }

  @Override
  public void renameTable(Identifier from, Identifier to) {
    throw readOnly(from.toString(), "rename a view");
  }

  @Override
  public void createNamespace(String[] namespace, Map<String, String> metadata) {
    throw readOnly(String.join(".", namespace), "create a namespace");
  }

  @Override
  public void alterNamespace(String[] namespace, NamespaceChange... changes) {
    throw readOnly(String.join(".", namespace), "alter a namespace");
  }

  @Override
  public boolean dropNamespace(String[] namespace, boolean cascade) {
    throw readOnly(String.join(".", namespace), "drop a namespace");
  }

  /** Spark gives a catalog no session, but makes a statement's own the active one. */
  private static SessionViews views() {
    return new SessionViews(SparkSession.active());
  }

  private static boolean isLive(String[] namespace) {
    return namespace.length == 1 && namespace[0].equalsIgnoreCase(SessionViews.NAMESPACE);
  }

  private static void requireLive(String[] namespace) {
    if (!isLive(namespace)) {
      throw CatalogErrors.noSuchNamespace(namespace);
    }
  }

  private PipelineException readOnly(String target, String action) {
    return new Refusals(name + "." + target)
        .of(
            ErrorCode.UNSUPPORTED,
            "this catalog holds only virtual views, and cannot " + action,
            "Write a table by its path, or define a view with pipeline_view_name.");
  }
}
