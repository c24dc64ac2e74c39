package io.sluice.statement;

import io.sluice.catalog.GovernedTable;
import io.sluice.catalog.GovernedTables;
import io.sluice.catalyst.Catalogs;
import io.sluice.catalyst.Expressions;
import io.sluice.catalyst.Plans;
import io.sluice.error.ErrorCode;
import io.sluice.error.Refusals;
import io.sluice.interop.Scala;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.SparkSessionExtensions;
import org.apache.spark.sql.catalyst.analysis.UnresolvedRelation;
import org.apache.spark.sql.catalyst.expressions.Alias;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.NamedExpression;
import org.apache.spark.sql.catalyst.plans.logical.InsertIntoStatement;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Project;
import org.apache.spark.sql.catalyst.plans.logical.V2WriteCommand;
import org.apache.spark.sql.connector.catalog.MetadataColumn;
import org.apache.spark.sql.execution.datasources.v2.DataSourceV2Relation;
import org.apache.spark.sql.types.DataType;

/**
 * Puts Delta's own scan in the place of a governed table. A plain read is replaced only when its
 * query runs, so that it is current and a frame can still name the hidden writer column. A stream,
 * or a read with options, is replaced by name, since those change what columns there are.
 */
public final class TableReadRule {
  private TableReadRule() {}

  public static void install(SparkSessionExtensions extensions) {
    Plans.resolveFirst(extensions, TableReadRule::byName);
    extensions.injectPlanNormalizationRule(
        session ->
            Plans.rule(
                plan ->
                    plan.transformUpWithSubqueries(Plans.everyNode(node -> scan(session, node)))));
  }

  /**
   * Spark resolves each name once for a statement, so a write and a read of one table would get
   * each other's options.
   */
  private static LogicalPlan withOwnTarget(SparkSession session, LogicalPlan write) {
    if (!(write.productElement(0) instanceof UnresolvedRelation target)
        || target.options().keySet().stream()
            .allMatch(UnresolvedRelation.REQUIRED_WRITE_PRIVILEGES()::equalsIgnoreCase)) {
      return write;
    }
    GovernedTable table =
        GovernedTables.find(session, Scala.list(target.multipartIdentifier())).orElse(null);
    if (table == null) {
      return write;
    }
    return Plans.withFirstField(
        write,
        DataSourceV2Relation.create(
            table, Scala.none(), Scala.none(), target.options(), Scala.none()));
  }

  private static LogicalPlan byName(SparkSession session, LogicalPlan node) {
    if (node instanceof InsertIntoStatement || node instanceof V2WriteCommand) {
      return withOwnTarget(session, node);
    }
    if (!(node instanceof UnresolvedRelation relation)
        || (relation.options().isEmpty() && !relation.isStreaming())
        || relation.options().containsKey(UnresolvedRelation.REQUIRED_WRITE_PRIVILEGES())) {
      return node;
    }
    List<String> parts = Scala.list(relation.multipartIdentifier());
    GovernedTable table = GovernedTables.find(session, parts).orElse(null);
    if (table == null) {
      return node;
    }
    Dataset<Row> rows =
        table.rows(session, relation.options().asCaseSensitiveMap(), relation.isStreaming());
    for (MetadataColumn hidden : table.metadataColumns()) {
      rows = rows.drop(Expressions.column(hidden.name()));
    }
    LogicalPlan named = Plans.named(Catalogs.inPlan(session, parts), Plans.of(rows));
    return Plans.inPlaceOf(node, Plans.frame(session, named));
  }

  private static LogicalPlan scan(SparkSession session, LogicalPlan node) {
    if (!(node instanceof DataSourceV2Relation relation
        && relation.table() instanceof GovernedTable table)) {
      return node;
    }
    Refusals refusals = Refusals.reading(table.name());
    if (!relation.options().isEmpty()) {
      throw refusals.of(
          ErrorCode.UNSUPPORTED,
          "it is read with options through table_changes, IDENTIFIER or time travel",
          "Name it directly, as in FROM t WITH ('readChangeFeed' = 'true', 'startingVersion' ="
              + " '0').");
    }
    LogicalPlan rows = Plans.of(table.rows(session, Map.of(), false));
    List<NamedExpression> columns = new ArrayList<>();
    for (Attribute wanted : Scala.<Attribute>list(node.output())) {
      Attribute found =
          Scala.list(rows.output()).stream()
              .filter(own -> own.name().equalsIgnoreCase(wanted.name()))
              .filter(own -> DataType.equalsIgnoreNullability(own.dataType(), wanted.dataType()))
              .findFirst()
              .orElse(null);
      if (found == null) {
        throw refusals.of(
            ErrorCode.TARGET_CHANGED,
            "its column %s %s is gone, or has another type now"
                .formatted(wanted.name(), wanted.dataType().sql()),
            "Read the table anew, or define the view again.");
      }
      columns.add(
          new Alias(
              found,
              wanted.name(),
              wanted.exprId(),
              wanted.qualifier(),
              scala.Option.apply(wanted.metadata()),
              Scala.seq(List.of())));
    }
    return new Project(Scala.seq(columns), rows);
  }
}
