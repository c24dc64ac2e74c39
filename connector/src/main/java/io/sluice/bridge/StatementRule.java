package io.sluice.bridge;

import io.sluice.error.ErrorCode;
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
import org.apache.spark.sql.execution.datasources.SaveIntoDataSourceCommand;
import org.apache.spark.sql.execution.datasources.v2.DataSourceV2Relation;
import org.apache.spark.sql.sources.BaseRelation;
import org.apache.spark.sql.sources.CreatableRelationProvider;

/**
 * Hands the writes of governed tables to Sluice. It runs once Spark has resolved the query, the
 * column list and static partitions, and before Spark would cut a condition down to filters.
 */
public final class StatementRule extends Rule<LogicalPlan> {
  private final SparkSession session;
  private final Statement.Runner runner;
  private final Predicate<String> isOwnOption;
  private final Definitions definitions;

  /**
   * Spark runs a statement as it runs a data source's {@code save()}: once, and not for EXPLAIN.
   */
  private record Command(Statement statement, Statement.Runner runner)
      implements CreatableRelationProvider {
    @Override
    public BaseRelation createRelation(
        SQLContext context,
        SaveMode mode,
        scala.collection.immutable.Map<String, String> options,
        Dataset<Row> input) {
      runner.run(statement, input);
      return new WrittenRelation(context, input.schema());
    }

    /** The statement's options may hold credentials. */
    @Override
    public String toString() {
      return "pipeline " + statement.getClass().getSimpleName().toUpperCase(Locale.ROOT);
    }
  }

  private StatementRule(
      SparkSession session,
      Statement.Runner runner,
      Predicate<String> isOwnFormat,
      Predicate<String> isOwnOption) {
    this.session = session;
    this.runner = runner;
    this.isOwnOption = isOwnOption;
    this.definitions = new Definitions(isOwnFormat, isOwnOption);
  }

  /** A write of a plain Delta table is Sluice's too if it has an option that Delta would ignore. */
  public static void install(
      SparkSessionExtensions extensions,
      Statement.Runner runner,
      Predicate<String> isOwnFormat,
      Predicate<String> isOwnOption) {
    extensions.injectPostHocResolutionRule(
        session -> new StatementRule(session, runner, isOwnFormat, isOwnOption));
  }

  @Override
  public LogicalPlan apply(LogicalPlan plan) {
    return plan.resolveOperatorsUp(Plans.everyNode(this::resolve));
  }

  private LogicalPlan resolve(LogicalPlan node) {
    if (node instanceof V2WriteCommand write
        && write.query().resolved()
        && write.table() instanceof DataSourceV2Relation relation) {
      return insert(write, relation).map(insert -> command(insert, write.query())).orElse(node);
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
    return definitions
        .of(node)
        .map(
            define ->
                command(
                    define,
                    node instanceof V2CreateTableAsSelectPlan select
                        ? select.query()
                        : new OneRowRelation()))
        .orElse(node);
  }

  private LogicalPlan command(Statement statement, LogicalPlan query) {
    return new SaveIntoDataSourceCommand(
        query, new Command(statement, runner), Scala.map(Map.of()), SaveMode.Append);
  }

  private Optional<Statement> insert(V2WriteCommand write, DataSourceV2Relation relation) {
    LogicalPlan node = (LogicalPlan) write;
    Map<String, String> options = optionsOf(relation);
    options.putAll(Plans.writeOptions(node));
    Optional<TargetSpec> target =
        relation.table() instanceof GovernedTable governed
            ? Optional.of(governed.target())
            : DeltaCommands.targetOf(relation.table())
                .filter(plain -> options.keySet().stream().anyMatch(isOwnOption));
    if (target.isEmpty() && relation.catalog().isDefined()) {
      InsertIntoOptions.refuseRules(relation.name(), options, isOwnOption);
    }
    Optional<Expression> where =
        Optional.of(write)
            .filter(OverwriteByExpression.class::isInstance)
            .map(overwrite -> ((OverwriteByExpression) overwrite).deleteExpr())
            .filter(condition -> !condition.equals(Literal.TrueLiteral()));
    if (target.isEmpty() || where.filter(condition -> !condition.resolved()).isPresent()) {
      return Optional.empty();
    }
    if (Plans.field(node, "withSchemaEvolution").equals(Optional.of(true))) {
      options.putIfAbsent(SinkOptions.MERGE_SCHEMA.key(), "true");
    }
    Statement.Replaces overwritten =
        write instanceof OverwriteByExpression
            ? Statement.Replaces.EVERYTHING
            : Statement.Replaces.PARTITIONS;
    return Optional.of(
        new Statement.Insert(
            target.get(),
            relation.table() instanceof GovernedTable table ? Optional.of(table) : Optional.empty(),
            ((LogicalPlan) relation).schema(),
            options,
            write.isByName(),
            Plans.isSql(node),
            write instanceof AppendData ? Statement.Replaces.NOTHING : overwritten,
            where.map(condition -> condition(target.get(), condition))));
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
    if (SubqueryExpression.hasSubquery(resolved)) {
      throw target
          .refusals()
          .of(
              ErrorCode.UNSUPPORTED,
              "the condition has a subquery",
              "Put the subquery's result into a variable with SET VAR, and use that, as in"
                  + " array_contains(ids, id).");
    }
    Expression byNames = Expressions.byNames(resolved);
    return new Statement.Condition(ExpressionUtils.column(byNames), byNames.sql());
  }
}
