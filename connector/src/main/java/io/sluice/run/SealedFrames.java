package io.sluice.run;

import io.sluice.bridge.OutsideReads;
import io.sluice.bridge.Sessions;
import io.sluice.bridge.SqlTexts;
import io.sluice.error.ErrorCode;
import io.sluice.load.SqlTables;
import io.sluice.spec.BuiltInStep;
import io.sluice.spec.Location;
import io.sluice.spec.NodeSpec;
import io.sluice.spec.PipelineSpec;
import io.sluice.spec.SourceSpec;
import io.sluice.spec.SqlStep;
import io.sluice.spec.TableName;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Stream;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.spark.SparkThrowable;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;

/**
 * Computes a node from stand-ins alone, and refuses one that would read or change anything else.
 */
record SealedFrames(SparkSession session, PipelineSpec pipeline, Consumer<String> notices) {
  private static final String CATALOGS = "spark.sql.catalog.";
  private static final String REMEDY =
      "Read it as a source, or name it plainly in a FROM clause of a step; a fixture can then give"
          + " its rows.";

  /** A node's session in which a name can only lead to the scratch root, whatever is configured. */
  static SparkSession open(SparkSession base, PipelineSpec pipeline, NodeSpec node) {
    SparkSession session = NodeSessions.open(base, pipeline, node);
    for (String key : Sessions.settingsUnder(session, CATALOGS).keySet()) {
      if (!key.equals(NodeSessions.CATALOG) && !key.equals("spark_catalog")) {
        session.conf().unset(CATALOGS + key);
      }
    }
    session
        .conf()
        .set(CATALOGS + NodeSessions.CATALOG + ".warehouse", pipeline.root().tables().toString());
    session.conf().unset("spark.sql.defaultCatalog");
    session.conf().set("spark.sql.runSQLOnFiles", false);
    return session;
  }

  Dataset<Row> compute(
      NodeSpec node,
      NodeFrames.Request request,
      BiFunction<SourceSpec.Origin, SourceContext, Dataset<Row>> standIns) {
    List<Dataset<Row>> handed = new ArrayList<>();
    NodeFrames frames =
        new NodeFrames(
            session,
            pipeline,
            NodeFrames.Reading.only(notices),
            Optional.of(
                (origin, context) -> {
                  handed.add(standIns.apply(origin, context));
                  return handed.get(handed.size() - 1);
                }));
    Dataset<Row> rows;
    try {
      rows = frames.compute(sealed(node), request);
    } catch (NodeFailure failure) {
      Optional<String> outside =
          ExceptionUtils.getThrowableList(failure).stream()
              .flatMap(cause -> outsideRead(cause).stream())
              .findFirst();
      throw outside.isPresent() ? refusal(failure.location(), outside.get()) : failure;
    }
    // Dead letters lie in the warehouse, which is the scratch root's.
    boolean readsDeadLetters =
        node.steps().stream()
            .anyMatch(
                step ->
                    step instanceof BuiltInStep.ReadFixes
                        || step instanceof BuiltInStep.AddRecycled);
    if (!readsDeadLetters && OutsideReads.exist(rows, handed)) {
      throw refusal(node.location(), "a table or file in a Java function or a subquery");
    }
    return Sessions.moved(rows, session);
  }

  /**
   * Every given name is bound, so Spark was asked for another table, or for a catalog that is gone.
   */
  private static Optional<String> outsideRead(Throwable failure) {
    return failure instanceof SparkThrowable known
            && "REQUIRES_SINGLE_PART_NAMESPACE".equals(known.getCondition())
        ? Optional.of("a table of another catalog")
        : Failures.missingTable(failure);
  }

  private NodeSpec sealed(NodeSpec node) {
    return new NodeSpec(
        node.name(),
        node.location(),
        node.sources().stream().map(source -> sealed(node, source)).toList(),
        node.steps().stream()
            .map(step -> step instanceof SqlStep sql ? sealed(node, sql) : step)
            .toList(),
        node.rules(),
        node.writes(),
        node.views(),
        node.labels(),
        node.handling());
  }

  private SourceSpec sealed(NodeSpec node, SourceSpec source) {
    Stream.concat(
            source.shaping().filter().stream(),
            source.shaping().selects().stream().map(SourceSpec.Selection::expression))
        .forEach(expression -> mayRun("SELECT " + expression, source.location()));
    return source.origin() instanceof SourceSpec.Query query
        ? new SourceSpec(
            source.name(),
            source.location(),
            new SourceSpec.Query(sealed(node, query.sql())),
            source.isStream(),
            source.shaping())
        : source;
  }

  /** Without the statements that would change something. */
  private SqlStep sealed(NodeSpec node, SqlStep step) {
    List<String> kept = new ArrayList<>();
    for (String statement : step.statements()) {
      Function<SqlTables.Mention, Optional<SourceSpec.Origin>> origins =
          table -> pipeline.names().find(table.name(), node.name());
      if (!mayRun(
          SqlTables.replace(statement, table -> origins.apply(table).map(given -> "given")),
          step.location())) {
        notices.accept("%s: a statement that is no query was left out".formatted(step.location()));
        continue;
      }
      for (SqlTables.Mention table : SqlTables.in(statement)) {
        if (table.hasModifier() && origins.apply(table).orElse(null) instanceof SourceSpec.Table) {
          throw refusal(
              step.location(),
              "%s with a version, options or a sample".formatted(TableName.of(table.name())));
        }
      }
      kept.add(statement);
    }
    return new SqlStep(step.location(), kept, step.inputs());
  }

  private boolean mayRun(String statement, Location location) {
    Optional<String> outside;
    try {
      if (!SqlTexts.staysInSession(session, statement)) {
        return false;
      }
      outside = OutsideReads.of(session, statement);
    } catch (IllegalArgumentException malformed) {
      return true; // It fails in its place, in the user's own words.
    }
    if (outside.isPresent()) {
      throw refusal(location, outside.get());
    }
    return true;
  }

  private static FixtureMistake refusal(Location location, String read) {
    return new FixtureMistake(
        location,
        ErrorCode.UNSUPPORTED,
        "the node reads %s, which a fixture cannot stand in for".formatted(read),
        REMEDY);
  }
}
