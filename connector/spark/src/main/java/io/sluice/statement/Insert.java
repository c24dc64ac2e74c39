package io.sluice.statement;

import io.sluice.catalog.GovernedTable;
import io.sluice.catalog.NamedTargets;
import io.sluice.catalyst.Plans;
import io.sluice.format.delta.protocol.TableDefinition;
import io.sluice.format.delta.read.Metastore;
import io.sluice.interop.Scala;
import io.sluice.options.StoredOptions;
import io.sluice.options.TableDeclaration;
import io.sluice.options.WriteContext;
import io.sluice.options.WriteParser;
import io.sluice.source.OpenWrite;
import io.sluice.source.PipelineTable;
import io.sluice.source.PipelineWrite;
import io.sluice.source.PipelineWriteBuilder.Replaces;
import io.sluice.spec.Mode;
import io.sluice.spec.OverwriteCondition;
import io.sluice.spec.PartitionOverwrite;
import io.sluice.spec.Purpose;
import io.sluice.spec.SinkOptions;
import io.sluice.spec.TableDirectory;
import io.sluice.spec.TargetSpec;
import io.sluice.spec.TargetSpec.StoreAssignment;
import java.util.Map;
import java.util.Optional;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.OverwriteByExpression;
import org.apache.spark.sql.catalyst.plans.logical.V2WriteCommand;
import org.apache.spark.sql.connector.catalog.Table;
import org.apache.spark.sql.execution.datasources.v2.DataSourceV2Relation;
import org.apache.spark.sql.execution.datasources.v2.DataSourceV2Strategy$;
import org.apache.spark.sql.execution.datasources.v2.V2Writes;

/** Spark's V2 write command, where its table or one of its options is Sluice's. */
record Insert(
    V2WriteCommand command,
    DataSourceV2Relation relation,
    TargetSpec target,
    Map<String, String> options,
    Optional<OverwriteCondition> where) {

  /** A write of a plain Delta table is one too, if it has an option that Delta would ignore. */
  static Optional<Insert> of(V2WriteCommand write) {
    if (!(write.query().resolved() && write.table() instanceof DataSourceV2Relation relation)) {
      return Optional.empty();
    }
    Map<String, String> options = Statements.optionsOf(relation);
    options.putAll(Plans.writeOptions((LogicalPlan) write));
    Optional<TargetSpec> target = Optional.empty();
    if (relation.table() instanceof GovernedTable table) {
      target = Optional.of(table.target());
    } else if (options.keySet().stream().anyMatch(TableDeclaration::isOwnOption)) {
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
    if (Plans.field((LogicalPlan) write, "withSchemaEvolution").equals(Optional.of(true))) {
      options.putIfAbsent(SinkOptions.MERGE_SCHEMA.key(), "true");
    }
    Optional<OverwriteCondition> condition =
        where.equals(Literal.TrueLiteral())
            ? Optional.empty()
            : Optional.of(Statements.condition(target.get(), where));
    return Optional.of(new Insert(write, relation, target.get(), options, condition));
  }

  /**
   * Has Spark build the table's write, and binds that to the query. Spark by itself would build it
   * too late: its optimizer has by then chosen the versions that the query reads, and evaluated
   * constants of a query that may not be needed.
   */
  LogicalPlan bind(SparkSession session) {
    Table table =
        relation.table() instanceof GovernedTable own
            ? own
            : new PipelineTable(relation.name(), relation.schema(), (write, rows) -> {});
    // Without its catalog, or Spark would refresh the caches that the commit has refreshed.
    LogicalPlan bare = DataSourceV2Relation.create(table, Scala.none(), Scala.none());
    LogicalPlan written = Plans.with(bare, Map.of("output", relation.output()));
    Expression shown = shownCondition();
    Map<String, ?> changes =
        where.isPresent()
            ? Map.of("table", written, "deleteExpr", shown)
            : Map.of("table", written);
    PipelineWrite write =
        PipelineWrite.in(V2Writes.apply(Plans.with((LogicalPlan) command, changes))).orElseThrow();
    OpenWrite open = open(write.replaces(), Plans.frame(session, command.query()));
    write.bind(open);
    // Anew, since an option such as refresh may have changed its kind.
    return Plans.with(
        open.command((DataSourceV2Relation) written, shown),
        Map.of("write", scala.Option.apply(write)));
  }

  /** Spark refuses a condition that its filters cannot express, so FALSE stands for such a one. */
  private Expression shownCondition() {
    try {
      if (where.isPresent()
          && command instanceof OverwriteByExpression overwrite
          && DataSourceV2Strategy$.MODULE$.translateFilterV2(overwrite.deleteExpr()).isDefined()) {
        return overwrite.deleteExpr();
      }
      return Literal.FalseLiteral();
    } catch (RuntimeException | AssertionError untranslatable) { // It expects an optimized one.
      return Literal.FalseLiteral();
    }
  }

  private OpenWrite open(Replaces replaces, Dataset<Row> query) {
    SparkSession session = query.sparkSession();
    GovernedTable own = relation.table() instanceof GovernedTable governed ? governed : null;
    TableDefinition table =
        own == null ? Statements.definitionOf(session, target) : own.definition();
    Map<String, String> all = Statements.optionsFor(session, target, options);
    InsertedColumns columns =
        new InsertedColumns(session, target.refusals(), relation.schema(), table.schema());
    Dataset<Row> rows = command.isByName() ? query : columns.byPosition(query);
    if (Plans.isSql((LogicalPlan) command) || !command.isByName()) {
      rows = columns.completed(rows);
      // A literal has a type of its own, so each value is cast and checked instead of its type.
      all.putIfAbsent(SinkOptions.SCHEMA_DEFINITION.key(), table.schema().json());
      boolean isStrict =
          session.conf().get("spark.sql.storeAssignmentPolicy").equalsIgnoreCase("strict");
      all.putIfAbsent(
          StoreAssignment.OPTION.key(),
          (isStrict ? StoreAssignment.EXACT : StoreAssignment.ANSI).name());
      // A misspelt name must not become a column.
      if (!StoredOptions.in(table.properties()).containsKey(SinkOptions.MERGE_SCHEMA.key())) {
        all.putIfAbsent(SinkOptions.MERGE_SCHEMA.key(), "false");
      }
    }
    all.putIfAbsent(SinkOptions.OVERWRITE_SCHEMA.key(), "false");
    if (replaces != Replaces.NOTHING) {
      boolean isDynamic =
          replaces == Replaces.PARTITIONS
              && !all.containsKey(SinkOptions.REPLACE_WHERE.key())
              && !table.layout().partitionBy().isEmpty();
      all.putIfAbsent(
          SinkOptions.PARTITION_OVERWRITE.key(),
          (isDynamic ? PartitionOverwrite.DYNAMIC : PartitionOverwrite.STATIC).name());
    }
    WriteContext context =
        new WriteContext(
            replaces == Replaces.NOTHING ? Mode.APPEND : Mode.OVERWRITE,
            false,
            Purpose.WRITE,
            replaces == Replaces.MATCHING ? where : Optional.empty());
    TableDirectory tables = own == null ? new NamedTargets(session) : own.tables(session);
    return new OpenWrite(WriteParser.parse(all, context, tables), rows);
  }
}
