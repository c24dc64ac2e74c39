package io.sluice.definition.keys;

import static io.sluice.keys.Declared.key;
import static io.sluice.keys.Declared.required;
import static io.sluice.keys.Takes.Plain.ANYTHING;
import static io.sluice.keys.Takes.Plain.FLAG;
import static io.sluice.keys.Takes.Plain.TEXT;
import static io.sluice.keys.Takes.either;
import static io.sluice.keys.Takes.object;
import static io.sluice.keys.Takes.objects;
import static io.sluice.keys.Takes.word;

import io.sluice.keys.Declared;
import io.sluice.keys.OptionKeys;
import io.sluice.keys.Part;
import io.sluice.keys.Takes;
import java.util.List;

/** The keys of a pipeline, and of a node with its steps, rules and tests. */
public final class NodeKeys {
  static final Takes TEXTS = new Takes.ListOf(TEXT);
  static final Takes TEXT_MAP = new Takes.MapOf(TEXT);
  static final Takes ANY_LIST = new Takes.ListOf(ANYTHING);
  static final Takes ANY_MAP = new Takes.MapOf(ANYTHING);
  private static final Takes ONE_OR_MORE = either(TEXT, TEXTS);
  private static final Takes ON_VIOLATION = word("fail", "warn", "drop");

  static final Declared.Key VARIABLES =
      key("variables", ANY_MAP, "Values for ${vars.<name>}, here and in all that is inside.");
  private static final Declared.Key API =
      key(
          "dataframe_api",
          word("NARWHALS", "NATIVE"),
          "Whose methods a func_name step means; NATIVE is PySpark's.");

  /** Any object takes these, and hands them on to those inside it. */
  public static final Declared INHERITED =
      new Declared(
          "inherited",
          "any object",
          Part.DATA,
          VARIABLES,
          API,
          key(
              "dataframe_backend",
              word("PYSPARK", "POLARS"),
              "Laktory's backend. Everything runs on Spark."));

  public static final Declared PIPELINE =
      new Declared(
          "pipeline",
          "the pipeline",
          Part.PIPELINE,
          required("name", TEXT, "Part of each writer's id; it also keys the checkpoints."),
          required("nodes", objects("node"), "They run in the order of what they read."),
          VARIABLES,
          key(
              "root_path",
              TEXT,
              "Holds tables, checkpoints and logs. Default: .sluice in the pipeline's folder."),
          key("select", TEXTS, "Patterns as for --select, which can only narrow them."),
          key("configuration", TEXT_MAP, "Spark settings for the nodes' sessions."),
          key("tests", objects("test"), "Data tests, which run with --include-tests."));

  public static final Declared NODE =
      new Declared(
          "node",
          "a node",
          Part.NODE,
          required("name", TEXT, "One that no other node has."),
          key("comment", TEXT, "Shown in the event log."),
          key("source", object("source"), "What the node reads; its first step has it as {df}."),
          key(
              "sources",
              objects("source"),
              "Several sources; a step reads each as {sources.<name>}."),
          key("transformer", object("transformer"), "The steps that make the node's rows."),
          key("expectations", objects("expectation"), "Rules for the rows of each of its sinks."),
          key(
              "sinks",
              objects("sink"),
              "Where its rows go. With none, its readers compute it again."),
          key("depends_on", TEXTS, "Nodes to wait for without reading them."),
          VARIABLES,
          key("primary_keys", ONE_OR_MORE, "The keys of its sinks that merge."),
          key("tags", TEXTS, "Further names for --select."),
          key("execution_task_name", TEXT, "A further name for --select."),
          key("time_column", TEXT, "Shown in the event log."),
          key("root_path", TEXT, "Holds the node's checkpoints."),
          key(
              "expectations_checkpoint_path",
              TEXT,
              "The checkpoint of a stream that has rules but stores nothing."),
          key("configuration", TEXT_MAP, "Spark settings for the node's session."),
          key("on_request", FLAG, "It runs only with --include-tests, or when --select names it."),
          key(
              "unavailable",
              TEXT,
              "A reason for which any command that needs the node is refused."),
          key(
              "tests",
              objects("test"),
              "Data tests of this node, which run with --include-tests."));

  public static final Declared TRANSFORMER =
      new Declared(
          "transformer",
          "a transformer",
          Part.TRANSFORMER,
          required("nodes", objects("step"), "Its steps, in order."),
          VARIABLES);

  public static final Declared STEP =
      new Declared(
          "step",
          "a step",
          Part.STEP,
          key(
              "expr",
              TEXT,
              "Spark SQL. {df} is the previous step, {sources.x} a source and {nodes.x} a node."),
          key("type", word("sql"), "The language of expr."),
          key("func_name", TEXT, "A DataFrame method, or a Java class that implements Transform."),
          key("func_args", either(TEXT, ANY_LIST), "Its positional arguments."),
          key("func_kwargs", ANY_MAP, "Its named arguments."),
          VARIABLES,
          API);

  public static final Declared TEST =
      new Declared(
          "test",
          "a test",
          Part.DATA,
          key("column", TEXT, "For range: the column whose values are bounded."),
          key("columns", ONE_OR_MORE, "For uniqueness: those that no two rows share."),
          key("comment", TEXT, "Shown in the event log."),
          key("depends_on", TEXTS, "Nodes to wait for without reading them."),
          key(
              "expectations",
              objects("test_expectation"),
              "For custom_sql and custom_expectations: what must hold."),
          key("filter", TEXT, "For uniqueness: a SQL condition for the rows to look at."),
          key("lookup_columns", ONE_OR_MORE, "For all_lookups_found: the source's columns."),
          key(
              "lookup_result_columns",
              ONE_OR_MORE,
              "The lookup table's columns. Default: the same names."),
          key("lookup_table", TEXT, "For all_lookups_found: where each row must have a match."),
          key("max_value", TEXT, "For range: the greatest value that passes."),
          key("min_value", TEXT, "For range: the least value that passes."),
          required("name", TEXT, "Inside a node, the test is called <node>.<name>."),
          key(
              "on_violation",
              ON_VIOLATION,
              "fail (the default) fails the run; the others only count."),
          key("reference", TEXT, "The node, view or table to compare with."),
          key(
              "reference_columns",
              ONE_OR_MORE,
              "The reference's columns. Default: the same names."),
          key("required_columns", ONE_OR_MORE, "For completeness: those that are never NULL."),
          key(
              "source",
              ONE_OR_MORE,
              "The node, view or table to test. Default: the test's own node."),
          key("source_columns", ONE_OR_MORE, "For referential_integrity: the source's columns."),
          key("sql", TEXT, "For custom_sql: the query, which has the source as {df}."),
          key("tags", TEXTS, "Further names for --select."),
          key("tolerance", TEXT, "For row_count: by how many rows the counts may differ."),
          required(
              "type",
              new Takes.Word(List.copyOf(DataTestQueries.FIELDS.keySet())),
              "What it checks."));

  public static final Declared TEST_EXPECTATION =
      new Declared(
          "test_expectation",
          "a test's expectation",
          Part.DATA,
          required("name", TEXT, "Shown when it fails."),
          required("expression", TEXT, "A SQL condition. Only TRUE passes."),
          key("on_violation", ON_VIOLATION, "Default: the test's."));

  static final List<Declared> ALL =
      List.of(
          PIPELINE,
          NODE,
          TRANSFORMER,
          STEP,
          OptionKeys.EXPECTATION,
          OptionKeys.EXPRESSION,
          OptionKeys.TOLERANCE,
          TEST,
          TEST_EXPECTATION);

  private NodeKeys() {}
}
