package io.sluice.format.delta.command;

import io.sluice.catalog.GovernedTable;
import io.sluice.catalog.GovernedTables;
import io.sluice.catalyst.Catalogs;
import io.sluice.catalyst.Plans;
import io.sluice.error.ErrorCode;
import io.sluice.error.Refusals;
import io.sluice.interop.Scala;
import io.sluice.spec.TargetSpec;
import java.util.List;
import java.util.Optional;
import org.apache.hadoop.fs.Path;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.SparkSessionExtensions;
import org.apache.spark.sql.catalyst.analysis.ResolvedTable;
import org.apache.spark.sql.catalyst.analysis.UnresolvedRelation;
import org.apache.spark.sql.catalyst.analysis.UnresolvedTable;
import org.apache.spark.sql.catalyst.analysis.UnresolvedTableOrView;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.MergeIntoTable;
import org.apache.spark.sql.catalyst.plans.logical.RestoreTableStatement;
import org.apache.spark.sql.catalyst.plans.logical.ShowPartitions;
import org.apache.spark.sql.catalyst.plans.logical.SubqueryAlias;
import org.apache.spark.sql.catalyst.plans.logical.UpdateTable;
import org.apache.spark.sql.connector.catalog.CatalogV2Util;
import org.apache.spark.sql.connector.catalog.Identifier;
import org.apache.spark.sql.connector.catalog.Table;
import org.apache.spark.sql.connector.catalog.TableCatalog;
import org.apache.spark.sql.connector.catalog.TableChange;
import org.apache.spark.sql.delta.DeltaTableUtils;
import org.apache.spark.sql.delta.catalog.DeltaCatalog;
import org.apache.spark.sql.delta.catalog.DeltaTableV2;
import org.apache.spark.sql.execution.datasources.v2.DataSourceV2Relation;
import org.apache.spark.sql.types.StructType;

/**
 * Lets Delta's own commands run on governed tables, where they cannot go past a rule or an owner.
 */
public final class DeltaCommands {
  private DeltaCommands() {}

  /**
   * As a hint rule, since Delta's rules refuse any table but their own as soon as it is resolved.
   */
  public static void install(SparkSessionExtensions extensions) {
    Plans.resolveFirst(extensions, DeltaCommands::resolve);
  }

  /** Runs {@code ALTER TABLE} as Delta's catalog does. */
  public static void alter(SparkSession session, TargetSpec target, TableChange... changes) {
    new DeltaCatalog() {
      @Override
      public Table loadTable(Identifier name) {
        return deltaTable(session, target);
      }
    }.alterTable(Identifier.of(new String[] {"delta"}, target.path()), Scala.seq(List.of(changes)));
  }

  /** The columns that a table would have after these changes. */
  public static StructType schemaAfter(StructType schema, List<TableChange> changes) {
    return CatalogV2Util.applySchemaChanges(
        schema, Scala.seq(changes), scala.Option.apply("delta"), "ALTER TABLE");
  }

  /** Without the metadata that must not leak into a table that is made from this one's rows. */
  public static StructType visible(SparkSession session, StructType schema) {
    return DeltaTableUtils.removeInternalDeltaMetadata(
        session, DeltaTableUtils.removeInternalWriterMetadata(session, schema));
  }

  private static LogicalPlan resolve(SparkSession session, LogicalPlan node) {
    if (node instanceof UpdateTable update) {
      return Plans.withFirstField(node, changed(session, update.table(), "UPDATE"));
    }
    if (node instanceof MergeIntoTable merge) {
      return Plans.withFirstField(node, changed(session, merge.targetTable(), "MERGE INTO"));
    }
    if (node instanceof RestoreTableStatement restore) {
      return Plans.withFirstField(
          node,
          Plans.withFirstField(
              restore.table(), changed(session, restore.table().relation(), "RESTORE")));
    }
    boolean isDeltas =
        node instanceof ShowPartitions
            || node.getClass()
                .getName()
                .matches("(io\\.delta|org\\.apache\\.spark\\.sql\\.delta)\\..*");
    return isDeltas ? node.mapChildren(child -> described(session, child)) : node;
  }

  /** The table of OPTIMIZE, VACUUM, DESCRIBE HISTORY and their like. */
  private static LogicalPlan described(SparkSession session, LogicalPlan node) {
    if (!(node instanceof UnresolvedTable || node instanceof UnresolvedTableOrView)) {
      return node;
    }
    List<String> parts =
        Scala.list(
            node instanceof UnresolvedTable table
                ? table.multipartIdentifier()
                : ((UnresolvedTableOrView) node).multipartIdentifier());
    Optional<GovernedTable> table = GovernedTables.find(session, parts);
    if (table.isEmpty()) {
      return node;
    }
    Catalogs.Name name = Catalogs.resolve(session, parts);
    return ResolvedTable.create(
        (TableCatalog) name.catalog(), name.table(), deltaTable(session, table.get().target()));
  }

  private static LogicalPlan changed(SparkSession session, LogicalPlan node, String statement) {
    if (!(node instanceof UnresolvedRelation relation)) {
      return node instanceof SubqueryAlias
          ? node.mapChildren(child -> changed(session, child, statement))
          : node;
    }
    List<String> parts = Scala.list(relation.multipartIdentifier());
    GovernedTable table = GovernedTables.find(session, parts).orElse(null);
    if (table == null) {
      return node;
    }
    if (table.isGuarded()) {
      throw new Refusals(table.name())
          .of(
              ErrorCode.UNSUPPORTED,
              statement + " would go past its rules and its writers' ownership",
              "Use INSERT INTO ... REPLACE WHERE, or a write with merge_cdc_options. Delta runs it unchecked on delta.`%s`."
                  .formatted(table.target()));
    }
    return Plans.named(
        Catalogs.resolve(session, parts),
        DataSourceV2Relation.create(
            deltaTable(session, table.target()), Scala.none(), Scala.none()));
  }

  private static DeltaTableV2 deltaTable(SparkSession session, TargetSpec target) {
    return DeltaTableV2.apply(
        session,
        new Path(target.path()),
        Scala.none(),
        Scala.none(),
        Scala.map(target.storageOptions()),
        Scala.none());
  }
}
