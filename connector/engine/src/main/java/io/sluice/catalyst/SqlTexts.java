package io.sluice.catalyst;

import io.sluice.interop.Scala;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.regex.Pattern;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.parser.ParseException;
import org.apache.spark.sql.catalyst.parser.ParserInterface;
import org.apache.spark.sql.catalyst.plans.logical.Command;
import org.apache.spark.sql.catalyst.plans.logical.CompoundBody;
import org.apache.spark.sql.catalyst.plans.logical.InsertIntoDir;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.ParsedStatement;

/** Whole statements, parsed as they stand: no ${...} in them is replaced. */
public final class SqlTexts {
  private static final Set<String> OF_THE_SESSION =
      Set.of(
          "CreateViewCommand",
          "CreateTempViewUsing",
          "SetCommand",
          "ResetCommand",
          "CreateVariable",
          "SetVariable",
          "DropVariable");

  private SqlTexts() {}

  /** Analyzes a query. Any other statement is a syntax error. */
  public static Dataset<Row> query(SparkSession session, String sql) {
    return Plans.frame(session, parse(session, sql, true));
  }

  /** Runs a command that has users' names or strings in it. */
  public static void run(SparkSession session, String command) {
    Plans.frame(session, parse(session, command, false));
  }

  /** The text of a frame that {@code sql} made, if that was all. */
  public static Optional<String> of(Dataset<Row> frame) {
    try {
      return Scala.optional(Plans.of(frame).origin().sqlText())
          .filter(
              sql -> {
                Dataset<Row> again = query(frame.sparkSession(), sql);
                return shapeOf(again).equals(shapeOf(frame))
                    && again.schema().equals(frame.schema());
              });
    } catch (Exception noQuery) { // Scala does not declare AnalysisException.
      return Optional.empty();
    }
  }

  /** Whether the statement is a query, or changes nothing but its session. */
  public static boolean staysInSession(SparkSession session, String statement) {
    LogicalPlan plan = parse(session, statement, false);
    return OF_THE_SESSION.contains(plan.nodeName())
        || Plans.field(plan, "isTemp").equals(Optional.of(true))
        || !plan.exists(
            node ->
                node instanceof Command
                    || node instanceof ParsedStatement
                    || node instanceof InsertIntoDir
                    || node instanceof CompoundBody
                    || node.nodeName().startsWith("Call")
                    || node.nodeName().contains("ExecuteImmediate"));
  }

  /** Whether the text has that name as a word. */
  public static boolean mentions(String sql, String name) {
    return Pattern.compile("(?iU)(?<!\\w)" + Pattern.quote(name) + "(?!\\w)").matcher(sql).find();
  }

  public static LogicalPlan parse(SparkSession session, String sql, boolean onlyQuery) {
    ParserInterface parser = Sessions.classic(session).sessionState().sqlParser();
    Function<String, LogicalPlan> parsing =
        text -> {
          try {
            return onlyQuery ? parser.parseQuery(text) : parser.parsePlan(text);
          } catch (ParseException malformed) {
            throw new IllegalArgumentException(malformed.getMessage(), malformed);
          }
        };
    Dialect dialect = new Dialect(session);
    String translated = onlyQuery ? dialect.statement(sql) : dialect.statementWithAnyCalls(sql);
    return Sessions.whileActive(
        session, () -> Sessions.parseVerbatim(session, translated, parsing));
  }

  /**
   * With its tables' full names. Spark's own comparison tells apart reads of one table by two
   * sessions.
   */
  private static List<String> shapeOf(Dataset<Row> frame) {
    return Scala.list(
        Plans.of(frame).map(node -> node.simpleString(Integer.MAX_VALUE).replaceAll("#\\d+", "")));
  }
}
