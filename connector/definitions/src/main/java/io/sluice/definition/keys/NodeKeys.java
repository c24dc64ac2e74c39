package io.sluice.definition.keys;

import static io.sluice.keys.ObjectSchema.key;
import static io.sluice.keys.ObjectSchema.required;
import static io.sluice.keys.ValueSchema.Plain.ANYTHING;
import static io.sluice.keys.ValueSchema.Plain.FLAG;
import static io.sluice.keys.ValueSchema.Plain.TEXT;
import static io.sluice.keys.ValueSchema.either;
import static io.sluice.keys.ValueSchema.object;
import static io.sluice.keys.ValueSchema.objects;
import static io.sluice.keys.ValueSchema.word;

import io.sluice.keys.ObjectKind;
import io.sluice.keys.ObjectSchema;
import io.sluice.keys.OptionKeys;
import io.sluice.keys.ValueSchema;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** The keys of a pipeline, and of a node with its steps, rules and tests. */
public final class NodeKeys {
  static final ValueSchema TEXTS = new ValueSchema.ListOf(TEXT);
  static final ValueSchema TEXT_MAP = new ValueSchema.MapOf(TEXT);
  static final ValueSchema ANY_LIST = new ValueSchema.ListOf(ANYTHING);
  static final ValueSchema ANY_MAP = new ValueSchema.MapOf(ANYTHING);
  private static final ValueSchema ONE_OR_MORE = either(TEXT, TEXTS);
  private static final ValueSchema ON_VIOLATION = word("fail", "warn", "drop");

  static final ObjectSchema.Key VARIABLES =
      key("variables", ANY_MAP, "Values for ${vars.<name>}, here and in all that is inside.");
  private static final ObjectSchema.Key API =
      key(
          "dataframe_api",
          word("NARWHALS", "NATIVE"),
          "Whose methods a func_name step means; NATIVE is PySpark's.");

  /** Any object takes these, and hands them on to those inside it. */
  public static final ObjectSchema INHERITED =
      new ObjectSchema(
          "inherited",
          "any object",
          ObjectKind.DATA,
          VARIABLES,
          API,
          key(
              "dataframe_backend",
              word("PYSPARK", "POLARS"),
              "Laktory's backend. Everything runs on Spark."));

  public static final ObjectSchema PIPELINE =
      new ObjectSchema(
          "pipeline",
          "the pipeline",
          ObjectKind.PIPELINE,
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

  public static final ObjectSchema NODE =
      new ObjectSchema(
          "node",
          "a node",
          ObjectKind.NODE,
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

  public static final ObjectSchema TRANSFORMER =
      new ObjectSchema(
          "transformer",
          "a transformer",
          ObjectKind.TRANSFORMER,
          required("nodes", objects("step"), "Its steps, in order."),
          VARIABLES);

  public static final ObjectSchema STEP =
      new ObjectSchema(
          "step",
          "a step",
          ObjectKind.STEP,
          key(
              "expr",
              TEXT,
              "Spark SQL. {df} is the previous step, {sources.x} a source and {nodes.x} a node."),
          key("type", word("sql"), "The language of expr."),
          key("func_name", TEXT, "A DataFrame method, a Python extension, or a Java Transform."),
          key("func_args", either(TEXT, ANY_LIST), "Its positional arguments."),
          key("func_kwargs", ANY_MAP, "Its named arguments."),
          VARIABLES,
          API);

  /** The types of data test, each with the keys that are its own. */
  public static final Map<String, List<String>> TEST_FIELDS =
      new TreeMap<>(
          Map.of(
              "row_count", List.of("reference", "tolerance"),
              "uniqueness", List.of("columns", "filter"),
              "completeness", List.of("required_columns"),
              "range", List.of("column", "min_value", "max_value"),
              "referential_integrity", List.of("reference", "source_columns", "reference_columns"),
              "all_lookups_found",
                  List.of("lookup_table", "lookup_columns", "lookup_result_columns"),
              "schema_match", List.of("reference"),
              "custom_sql", List.of("sql", "expectations"),
              "custom_expectations", List.of("expectations")));

  public static final ObjectSchema TEST =
      new ObjectSchema(
          "test",
          "a test",
          ObjectKind.DATA,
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
              "type", new ValueSchema.Word(List.copyOf(TEST_FIELDS.keySet())), "What it checks."));

  public static final ObjectSchema TEST_EXPECTATION =
      new ObjectSchema(
          "test_expectation",
          "a test's expectation",
          ObjectKind.DATA,
          required("name", TEXT, "Shown when it fails."),
          required("expression", TEXT, "A SQL condition. Only TRUE passes."),
          key("on_violation", ON_VIOLATION, "Default: the test's."));

  static final List<ObjectSchema> ALL =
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
