package io.sluice.statement;

import io.sluice.catalog.GovernedTable;
import io.sluice.catalog.Statement;
import io.sluice.catalyst.Expressions;
import io.sluice.catalyst.Plans;
import io.sluice.error.ErrorCode;
import io.sluice.error.Refusals;
import io.sluice.format.delta.read.Metastore;
import io.sluice.interop.Scala;
import io.sluice.options.TableDeclaration;
import io.sluice.source.PipelineTable;
import io.sluice.source.StatementExec;
import io.sluice.source.WrittenRelation;
import io.sluice.spec.SinkOptions;
import io.sluice.spec.TargetSpec;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Predicate;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SQLContext;
import org.apache.spark.sql.SaveMode;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.SparkSessionExtensions;
import org.apache.spark.sql.catalyst.analysis.ResolvedTable;
import org.apache.spark.sql.catalyst.analysis.UnresolvedRelation;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.expressions.SubqueryExpression;
import org.apache.spark.sql.catalyst.plans.logical.AppendData;
import org.apache.spark.sql.catalyst.plans.logical.DeleteFromTable;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.OneRowRelation;
import org.apache.spark.sql.catalyst.plans.logical.OverwriteByExpression;
import org.apache.spark.sql.catalyst.plans.logical.Project;
import org.apache.spark.sql.catalyst.plans.logical.SubqueryAlias;
import org.apache.spark.sql.catalyst.plans.logical.TruncateTable;
import org.apache.spark.sql.catalyst.plans.logical.V2CreateTableAsSelectPlan;
import org.apache.spark.sql.catalyst.plans.logical.V2WriteCommand;
import org.apache.spark.sql.catalyst.rules.Rule;
import org.apache.spark.sql.classic.ExpressionUtils;
import org.apache.spark.sql.execution.QueryExecution;
import org.apache.spark.sql.execution.SQLExecution;
import org.apache.spark.sql.execution.datasources.SaveIntoDataSourceCommand;
import org.apache.spark.sql.execution.datasources.v2.DataSourceV2Relation;
import org.apache.spark.sql.sources.BaseRelation;
import org.apache.spark.sql.sources.CreatableRelationProvider;

/**
 * Hands the statements on governed tables to Sluice, once Spark has resolved them. An insert stays
 * Spark's V2 write, and gets what Spark does not tell a {@code WriteBuilder}: whether columns match
 * by position, the whole condition, and what the query reads. The others become commands.
 */
public final class StatementRule extends Rule<LogicalPlan> {
  private final SparkSession session;

  private final CreateCommands definitions;

  /**
   * Spark runs a statement as it runs a data source's {@code save()}: once, and not for EXPLAIN.
   */
  private record Command(Statement statement) implements CreatableRelationProvider {
    @Override
    public BaseRelation createRelation(
        SQLContext context,
        SaveMode mode,
        scala.collection.immutable.Map<String, String> options,
        Dataset<Row> input) {
      Statements.run(statement, input);
      return new WrittenRelation(context, input.schema());
    }

    /** The statement's options may hold credentials. */
    @Override
    public String toString() {
      return "pipeline " + statement.getClass().getSimpleName().toUpperCase(Locale.ROOT);
    }
  }

  private StatementRule(SparkSession session, Predicate<String> isOwnFormat) {
    this.session = session;
    this.definitions = new CreateCommands(isOwnFormat);
  }

  /** A write of a plain Delta table is Sluice's too if it has an option that Delta would ignore. */
  public static void install(SparkSessionExtensions extensions, Predicate<String> isOwnFormat) {
    extensions.injectPostHocResolutionRule(session -> new StatementRule(session, isOwnFormat));
    extensions.injectPlanNormalizationRule(
        session -> Plans.rule(new StatementRule(session, isOwnFormat)::open));
    extensions.injectPlannerStrategy(StatementExec::strategy);
  }

  @Override
  public LogicalPlan apply(LogicalPlan plan) {
    if (plan instanceof V2WriteCommand write) {
      insert(write); // Its refusals say more than those of Spark's checks, which come next.
      return plan;
    }
    return plan.resolveOperatorsUp(Plans.everyNode(this::resolve));
  }

  /** Not during analysis, so that each execution starts from the table as it is then. */
  private LogicalPlan open(LogicalPlan plan) {
    if (!(plan instanceof V2WriteCommand write)) {
      return plan;
    }
    return insert(write)
        .map(
            insert ->
                Statements.open(insert, Plans.frame(session, write.query()), isRunningAWrite()))
        .map(PipelineTable::command)
        .orElse(plan);
  }

  /** False under EXPLAIN. */
  private boolean isRunningAWrite() {
    String id = session.sparkContext().getLocalProperty(SQLExecution.EXECUTION_ID_KEY());
    QueryExecution running = id == null ? null : SQLExecution.getQueryExecution(Long.parseLong(id));
    return running != null && running.logical() instanceof V2WriteCommand;
  }

  private LogicalPlan resolve(LogicalPlan node) {
    // Spark would plan the several inserts of one statement at once, but each must see the last.
    if (node instanceof V2WriteCommand write) {
      return insert(write).map(insert -> command(insert, write.query())).orElse(node);
    }
    if (node instanceof DeleteFromTable delete && node.resolved()) {
      return delete(delete).map(statement -> command(statement, new OneRowRelation())).orElse(node);
    }
    if (node instanceof TruncateTable truncate
        && truncate.table() instanceof ResolvedTable resolved
        && resolved.table() instanceof GovernedTable table) {
      return command(new Statement.Truncate(table.target()), new OneRowRelation());
    }
    definitions.checkV1Write(session, node);
    Optional<Statement.Define> define = definitions.of(node);
    if (define.isEmpty()) {
      return node;
    }
    return command(
        define.get(),
        node instanceof V2CreateTableAsSelectPlan select ? select.query() : new OneRowRelation());
  }

  private LogicalPlan command(Statement statement, LogicalPlan query) {
    return new SaveIntoDataSourceCommand(
        query, new Command(statement), Scala.map(Map.of()), SaveMode.Append);
  }

  private Optional<Statement.Insert> insert(V2WriteCommand write) {
    if (!(write.query().resolved() && write.table() instanceof DataSourceV2Relation relation)) {
      return Optional.empty();
    }
    LogicalPlan node = (LogicalPlan) write;
    Map<String, String> options = optionsOf(relation);
    options.putAll(Plans.writeOptions(node));
    Optional<GovernedTable> governed =
        relation.table() instanceof GovernedTable table ? Optional.of(table) : Optional.empty();
    Optional<TargetSpec> target = governed.map(GovernedTable::target);
    if (target.isEmpty() && options.keySet().stream().anyMatch(TableDeclaration::isOwnOption)) {
      target = Metastore.targetOf(relation.table());
    }
    if (target.isEmpty() && relation.catalog().isDefined()) {
      InsertIntoOptions.refuseRules(relation.name(), options);
    }
    Expression where =
        write instanceof OverwriteByExpression overwrite
            ? overwrite.deleteExpr()
            : Literal.TrueLiteral();
    if (target.isEmpty() || !where.resolved()) {
      return Optional.empty();
    }
    if (Plans.field(node, "withSchemaEvolution").equals(Optional.of(true))) {
      options.putIfAbsent(SinkOptions.MERGE_SCHEMA.key(), "true");
    }
    boolean isWhole = where.equals(Literal.TrueLiteral());
    Statement.Replaces replaces = Statement.Replaces.PARTITIONS;
    if (write instanceof AppendData) {
      replaces = Statement.Replaces.NOTHING;
    } else if (write instanceof OverwriteByExpression) {
      replaces = isWhole ? Statement.Replaces.EVERYTHING : Statement.Replaces.MATCHING;
    }
    return Optional.of(
        new Statement.Insert(
            target.get(),
            governed,
            ((LogicalPlan) relation).schema(),
            options,
            write.isByName(),
            Plans.isSql(node),
            replaces,
            isWhole ? Optional.empty() : Optional.of(condition(target.get(), where))));
  }

  /** A view may filter or rename, so only the table itself can be deleted from. */
  private Optional<Statement> delete(DeleteFromTable delete) {
    LogicalPlan target = delete.table();
    // Spark pads CHAR columns in a projection of its own.
    while (target instanceof SubqueryAlias
        || (target instanceof Project padding && padding.child() instanceof DataSourceV2Relation)) {
      target = target.children().head();
    }
    if (!(target instanceof DataSourceV2Relation relation
            && relation.table() instanceof GovernedTable table)
        || !Plans.isSameColumns(delete.table(), target)) {
      return Optional.empty();
    }
    return Optional.of(
        new Statement.Delete(
            table, optionsOf(relation), condition(table.target(), delete.condition())));
  }

  private static Map<String, String> optionsOf(DataSourceV2Relation relation) {
    Map<String, String> options = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
    options.putAll(relation.options().asCaseSensitiveMap());
    options.remove(UnresolvedRelation.REQUIRED_WRITE_PRIVILEGES());
    return options;
  }

  /** By names again, so that it applies to the input's rows as well as to the table's. */
  private static Statement.Condition condition(TargetSpec target, Expression resolved) {
    Refusals refusals = target.refusals();
    if (SubqueryExpression.hasSubquery(resolved)) {
      throw refusals.of(
          ErrorCode.UNSUPPORTED,
          "the condition has a subquery",
          "Put the subquery's result into a variable with SET VAR, and use that, as in"
              + " array_contains(ids, id).");
    }
    Expression byNames = Expressions.byNames(resolved);
    if (!resolved.deterministic()) {
      throw refusals.of(
          ErrorCode.EXPRESSION_INVALID,
          "the condition cannot be '%s': it is not deterministic".formatted(byNames.sql()),
          "Write a deterministic SQL condition on one row of the table.");
    }
    return new Statement.Condition(ExpressionUtils.column(byNames), byNames.sql());
  }
}
