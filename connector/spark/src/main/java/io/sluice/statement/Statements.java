package io.sluice.statement;

import io.sluice.api.WriteResult;
import io.sluice.catalog.GovernedTable;
import io.sluice.catalog.NamedTargets;
import io.sluice.catalog.TableStore;
import io.sluice.catalyst.Columns;
import io.sluice.catalyst.Expressions;
import io.sluice.error.ErrorCode;
import io.sluice.error.PipelineException;
import io.sluice.error.Refusals;
import io.sluice.format.delta.protocol.DeltaRules;
import io.sluice.format.delta.protocol.TableDefinition;
import io.sluice.options.WriteContext;
import io.sluice.options.WriteParser;
import io.sluice.source.OpenWrite;
import io.sluice.spec.Format;
import io.sluice.spec.Mode;
import io.sluice.spec.OverwriteCondition;
import io.sluice.spec.Purpose;
import io.sluice.spec.Refresh;
import io.sluice.spec.SinkOptions;
import io.sluice.spec.TargetSpec;
import io.sluice.write.TableUpkeep;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.analysis.UnresolvedRelation;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.SubqueryExpression;
import org.apache.spark.sql.classic.ExpressionUtils;
import org.apache.spark.sql.execution.datasources.v2.DataSourceV2Relation;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;

/** What the statements on a table share. Each is a write like any other. */
final class Statements {
  private Statements() {}

  /** An overwrite of the matching rows with none. */
  static WriteResult delete(
      SparkSession session,
      GovernedTable table,
      Map<String, String> options,
      OverwriteCondition where) {
    return OpenWrite.save(
        WriteParser.parse(
            optionsFor(session, table.target(), options),
            new WriteContext(Mode.OVERWRITE, false, Purpose.DELETE, Optional.of(where)),
            new NamedTargets(session)),
        noRows(session, table.definition().schema()));
  }

  /** Clears a writer's rows, rejects and markers, and keeps the table. */
  static WriteResult reset(SparkSession session, TargetSpec target, Map<String, String> writer) {
    Map<String, String> options = optionsFor(session, target, writer);
    options.put(SinkOptions.REFRESH.key(), Refresh.RESET.name());
    return OpenWrite.save(
        WriteParser.parse(
            options,
            new WriteContext(Mode.APPEND, false, Purpose.TRUNCATE),
            new NamedTargets(session)),
        session.emptyDataFrame());
  }

  /** The user's options, with the place that the statement names. */
  static Map<String, String> optionsFor(
      SparkSession session, TargetSpec target, Map<String, String> given) {
    Map<String, String> options = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
    options.putAll(target.storageOptions());
    options.putAll(given);
    String path = options.put(SinkOptions.PATH.key(), target.path());
    if (path != null && !TableStore.isSame(session, path, target.path())) {
      throw conflict(
          target,
          "the table is there, but the write names another path",
          "Remove the option path.");
    }
    String format = options.getOrDefault(SinkOptions.FORMAT.key(), Format.DELTA.label());
    if (!format.strip().equalsIgnoreCase(Format.DELTA.label())) {
      throw conflict(target, "a catalog's table is a Delta table", "Remove the option format.");
    }
    return options;
  }

  /** No rows, in the columns that a write must offer a table. */
  static Dataset<Row> noRows(SparkSession session, StructType table) {
    StructField[] fields = DeltaRules.withoutCharTypes(table).fields();
    List<StructField> offered =
        Stream.of(fields).filter(field -> !TableUpkeep.isFilledIn(field)).toList();
    return session.createDataFrame(List.<Row>of(), Columns.schemaOf(offered));
  }

  static Map<String, String> optionsOf(DataSourceV2Relation relation) {
    Map<String, String> options = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
    options.putAll(relation.options().asCaseSensitiveMap());
    options.remove(UnresolvedRelation.REQUIRED_WRITE_PRIVILEGES());
    return options;
  }

  /** By names again, so that it applies to the input's rows as well as to the table's. */
  static OverwriteCondition condition(TargetSpec target, Expression resolved) {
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
    return new OverwriteCondition(byNames.sql(), Optional.of(ExpressionUtils.column(byNames)));
  }

  private static PipelineException conflict(TargetSpec target, String problem, String remedy) {
    return target.refusals().of(ErrorCode.OPTION_CONFLICT, problem, remedy);
  }

  static TableDefinition definitionOf(SparkSession session, TargetSpec target) {
    return new TableUpkeep(session, target)
        .definition()
        .orElseThrow(
            () ->
                new Refusals("use", target.path())
                    .of(
                        ErrorCode.TARGET_MISSING,
                        "there is no Delta table",
                        "Check the path, or drop the table's name and create it again."));
  }
}
