package io.sluice.statement;

import io.sluice.api.WriteResult;
import io.sluice.catalog.GovernedTable;
import io.sluice.catalyst.Plans;
import io.sluice.interop.Scala;
import io.sluice.source.LastResult;
import io.sluice.source.PipelineWrite;
import io.sluice.source.StatementExec;
import io.sluice.source.WrittenRelation;
import io.sluice.spec.OverwriteCondition;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Predicate;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SQLContext;
import org.apache.spark.sql.SaveMode;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.SparkSessionExtensions;
import org.apache.spark.sql.catalyst.analysis.ResolvedTable;
import org.apache.spark.sql.catalyst.plans.logical.DeleteFromTable;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.OneRowRelation;
import org.apache.spark.sql.catalyst.plans.logical.Project;
import org.apache.spark.sql.catalyst.plans.logical.SubqueryAlias;
import org.apache.spark.sql.catalyst.plans.logical.TruncateTable;
import org.apache.spark.sql.catalyst.plans.logical.V2CreateTableAsSelectPlan;
import org.apache.spark.sql.catalyst.plans.logical.V2WriteCommand;
import org.apache.spark.sql.catalyst.rules.Rule;
import org.apache.spark.sql.execution.QueryExecution;
import org.apache.spark.sql.execution.SQLExecution;
import org.apache.spark.sql.execution.datasources.SaveIntoDataSourceCommand;
import org.apache.spark.sql.execution.datasources.v2.DataSourceV2Relation;
import org.apache.spark.sql.sources.BaseRelation;
import org.apache.spark.sql.sources.CreatableRelationProvider;

/**
 * Hands the statements on governed tables to Sluice, once Spark has resolved them. An insert stays
 * Spark's V2 write, and gets what Spark does not tell a {@code WriteBuilder}: the query, and the
 * whole condition. The others become commands.
 */
public final class StatementRule extends Rule<LogicalPlan> {
  private final SparkSession session;
  private final CreateCommands definitions;

  /**
   * Spark runs a statement as it runs a data source's {@code save()}: once, and not for EXPLAIN.
   */
  private record Command(String name, Consumer<Dataset<Row>> statement)
      implements CreatableRelationProvider {
    @Override
    public BaseRelation createRelation(
        SQLContext context,
        SaveMode mode,
        scala.collection.immutable.Map<String, String> options,
        Dataset<Row> input) {
      statement.accept(input);
      return new WrittenRelation(context, input.schema());
    }

    @Override
    public String toString() {
      return "pipeline " + name;
    }

    LogicalPlan over(LogicalPlan query) {
      return new SaveIntoDataSourceCommand(query, this, Scala.map(Map.of()), SaveMode.Append);
    }
  }

  private StatementRule(SparkSession session, Predicate<String> isOwnFormat) {
    this.session = session;
    this.definitions = new CreateCommands(isOwnFormat);
  }

  public static void install(SparkSessionExtensions extensions, Predicate<String> isOwnFormat) {
    extensions.injectPostHocResolutionRule(session -> new StatementRule(session, isOwnFormat));
    extensions.injectPlanNormalizationRule(session -> Plans.rule(plan -> bind(session, plan)));
    extensions.injectPlannerStrategy(StatementExec::strategy);
  }

  @Override
  public LogicalPlan apply(LogicalPlan plan) {
    if (plan instanceof V2WriteCommand write) {
      Insert.of(write); // Its refusals say more than those of Spark's checks, which come next.
      return plan;
    }
    return plan.resolveOperatorsUp(Plans.everyNode(this::resolve));
  }

  /** Not during analysis, so that each execution starts from the table as it is then. */
  private static LogicalPlan bind(SparkSession session, LogicalPlan plan) {
    Insert insert = plan instanceof V2WriteCommand write ? Insert.of(write).orElse(null) : null;
    if (insert == null || PipelineWrite.in(plan).isPresent()) {
      return plan;
    }
    if (isRunningAWrite(session)) {
      LastResult.clear(session); // It may fail while Spark plans it.
    }
    return insert.bind(session);
  }

  /** False under EXPLAIN. */
  private static boolean isRunningAWrite(SparkSession session) {
    String id = session.sparkContext().getLocalProperty(SQLExecution.EXECUTION_ID_KEY());
    QueryExecution running = id == null ? null : SQLExecution.getQueryExecution(Long.parseLong(id));
    return running != null && running.logical() instanceof V2WriteCommand;
  }

  private LogicalPlan resolve(LogicalPlan node) {
    // Spark would plan the several inserts of one statement at once, but each must see the last.
    if (node instanceof V2WriteCommand write && Insert.of(write).isPresent()) {
      Consumer<Dataset<Row>> alone =
          rows -> Plans.frame(session, Plans.with(node, Map.of("query", Plans.of(rows))));
      return new Command("INSERT", alone).over(write.query());
    }
    if (node instanceof DeleteFromTable delete && node.resolved()) {
      return delete(delete);
    }
    if (node instanceof TruncateTable truncate
        && truncate.table() instanceof ResolvedTable resolved
        && resolved.table() instanceof GovernedTable table) {
      return command("TRUNCATE", node, rows -> Statements.reset(session, table.target(), Map.of()));
    }
    definitions.checkV1Write(session, node);
    return definitions
        .of(node)
        .map(
            create -> command("DEFINE", node, rows -> new TableCreation(session, create).run(rows)))
        .orElse(node);
  }

  /** The write's input is the statement's query, or a frame without columns. */
  private LogicalPlan command(
      String name, LogicalPlan node, Function<Dataset<Row>, WriteResult> write) {
    return new Command(name, rows -> LastResult.publish(session, () -> write.apply(rows)))
        .over(
            node instanceof V2CreateTableAsSelectPlan select
                ? select.query()
                : new OneRowRelation());
  }

  /** A view may filter or rename, so only the table itself can be deleted from. */
  private LogicalPlan delete(DeleteFromTable delete) {
    LogicalPlan target = delete.table();
    // Spark pads CHAR columns in a projection of its own.
    while (target instanceof SubqueryAlias
        || (target instanceof Project padding && padding.child() instanceof DataSourceV2Relation)) {
      target = target.children().head();
    }
    if (!(target instanceof DataSourceV2Relation relation
            && relation.table() instanceof GovernedTable table)
        || !Plans.isSameColumns(delete.table(), target)) {
      return delete;
    }
    OverwriteCondition where = Statements.condition(table.target(), delete.condition());
    Map<String, String> options = Statements.optionsOf(relation);
    return command("DELETE", delete, rows -> Statements.delete(session, table, options, where));
  }
}
