package io.sluice.frontend.plumber;

import static io.sluice.testing.TestSpark.session;
import static org.assertj.core.api.Assertions.assertThat;

import io.sluice.api.CustomSource;
import io.sluice.api.Transform;
import io.sluice.maintenance.MaintenancePolicy;
import io.sluice.pipeline.PipelineSpec;
import io.sluice.run.LoadOptions;
import io.sluice.run.NodeOutcome;
import io.sluice.run.Pipeline;
import io.sluice.run.RunOptions;
import io.sluice.run.RunResult;
import io.sluice.run.command.PipelineRunner;
import io.sluice.run.command.Planner;
import io.sluice.run.maintain.Maintenance;
import io.sluice.testing.RecordingWriter;
import io.sluice.testing.TestPlumber;
import io.sluice.testing.TestTable;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.catalyst.plans.logical.Call;
import org.apache.spark.sql.functions;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

@Tag("slow")
class PlumberRunTest {
  @TempDir Path folder;
  private TestPlumber project;

  /** Stands for a Python transform. */
  public static final class Tagging implements Transform {
    @Override
    public Dataset<Row> apply(Dataset<Row> rows, Call call) {
      return rows.withColumn("tag", functions.lit(call.text("tag").orElseThrow()));
    }
  }

  /** Stands for a Python load. */
  public static final class Counting implements CustomSource {
    @Override
    public Dataset<Row> read(Call call) {
      return call.session().range(Long.parseLong(call.text("rows").orElseThrow())).toDF();
    }
  }

  @BeforeEach
  void start() {
    project = TestPlumber.in(folder);
  }

  private static void run(PipelineSpec pipeline, RunOptions options) {
    RunResult result = new PipelineRunner(session(), pipeline).run(options);
    assertThat(result.nodes())
        .allSatisfy(node -> assertThat(node).isInstanceOf(NodeOutcome.Done.class));
  }

  private String table(String name) {
    return "delta.`%s`".formatted(project.files().table("c/s/" + name));
  }

  private List<String> rows(String columns, String name) {
    return TestTable.text(session().sql("SELECT %s FROM %s".formatted(columns, table(name))));
  }

  @Test
  void actionsChainThroughViewsIntoEveryKindOfTarget() {
    project.write(
        "lhp.yaml",
        """
        name: shop
        operational_metadata:
          columns:
            _file: {expression: "F.col('_metadata.file_name')", applies_to: [view]}
            _hash: {expression: "F.xxhash64(*[F.col(c) for c in df.columns])", applies_to: [view]}
        """);
    project.write(
        "sluice.yaml",
        "python: {code.a.tag: %s, code.a.get_df: %s, out: %s}"
            .formatted(
                Tagging.class.getName(),
                Counting.class.getName(),
                RecordingWriter.class.getName()));
    project.write("in/week1/a.csv", "k,n,junk\n1,1,x\n1,2,y\n");
    project.write("in/notes.txt", "not a table");
    project.actions(
        """
        - {name: files, type: load, target: v_files, source: {type: cloudfiles, path: in/*.csv, format: csv}}
        - {name: pick, type: transform, transform_type: sql, source: v_files, target: v_picked, operational_metadata: [_file, _hash], sql: 'SELECT k, n, junk FROM v_files; -- all'}
        - {name: shape, type: transform, transform_type: schema, source: v_picked, target: v_shaped, enforcement: strict, schema_inline: "k -> id: BIGINT\\nn: INT"}
        - {name: history, type: write, source: v_shaped, write_target: {type: streaming_table, database: c.s, table: history, mode: cdc, cdc_config: {keys: [id], sequence_by: n, scd_type: 2, column_list: [id, n]}}}
        - {name: pairs, type: write, source: v_shaped, write_target: {type: streaming_table, database: c.s, table: pairs, mode: cdc, cdc_config: {keys: [id], sequence_by: [n, _file], scd_type: 2, except_column_list: [_file, _hash]}}}
        - {name: count, type: load, target: v_count, source: {type: python, module_path: code/a.py, parameters: {rows: 2}}}
        - {name: tag, type: transform, transform_type: python, source: v_count, target: v_tagged, module_path: code/a.py, function_name: tag, parameters: {tag: old}}
        - {name: hold, type: transform, transform_type: temp_table, source: v_tagged, target: held, sql: 'SELECT * FROM {source} WHERE id = 0'}
        - {name: new, type: write, source: v_shaped, write_target: {type: streaming_table, database: c.s, table: all}}
        - {name: old, type: write, source: held, once: true, write_target: {type: streaming_table, database: c.s, table: all, create_table: false}}
        - {name: back, type: load, target: v_back, operational_metadata: [_file], source: {type: delta, database: c.s, table: all, where_clause: [id = 1, n = 2], select_columns: [id, n]}}
        - {name: snap, type: write, write_target: {type: streaming_table, database: c.s, table: snap, mode: snapshot_cdc, snapshot_cdc_config: {source: v_back, keys: [id]}}}
        - {name: out, type: write, source: v_files, write_target: {type: sink, sink_type: foreachbatch, sink_name: out, batch_handler: 'print(f"{df}")', options: {key: '%s'}}}
        - {name: copy, type: write, source: v_files, write_target: {type: sink, sink_type: delta, sink_name: copy, options: {tableName: c.s.copy}}}
        - {name: same, type: test, test_type: row_count, source: [v_shaped, c.s.copy]}
        - {name: twice, type: test, test_type: uniqueness, source: all, columns: [id]}
        """
            .formatted(folder));

    RunResult result =
        new PipelineRunner(session(), project.load()).run(RunOptions.defaults().includingTests());

    assertThat(result.nodes())
        .filteredOn(node -> !(node instanceof NodeOutcome.Done))
        .containsExactly(result.node("p.a.twice"));
    assertThat(rows("id, n, _file, tag, _hash IS NULL", "all"))
        .containsExactly("0 null null old true", "1 1 a.csv null false", "1 2 a.csv null false");
    assertThat(session().table(table("all")).columns()).doesNotContain("junk", "k");
    // As in DLT, a change of the stored sequence alone starts a version.
    assertThat(rows("*", "history")).containsExactly("1 1 1 2", "1 2 2 null");
    assertThat(rows("id, n, __START_AT.n AS start, __END_AT._file", "pairs"))
        .containsExactly("1 1 1 a.csv", "1 2 2 null");
    assertThat(session().table(table("pairs")).columns())
        .containsExactly("id", "n", "__START_AT", "__END_AT");
    assertThat(rows("id, n, _file LIKE '%.parquet'", "snap")).containsExactly("1 2 true");
    assertThat(RecordingWriter.calls(folder))
        .singleElement()
        .satisfies(call -> assertThat(call.rows()).hasSize(2));
  }

  @Test
  void aRejectedRowWaitsUntilItIsFixedAndThenReturnsOnce() {
    project.write(
        "rules.yaml",
        "qty > 0: {name: positive, action: warn}\n_rescued_data IS NULL: {name: fits}\n");
    project.write(
        "in/1.json",
        """
        {"id": 1, "qty": 5}
        {"id": 2, "qty": -1, "at": "2025-01-01T00:00:00.123456Z", "box": {"w": 3}}
        {"id": 3}
        {"id": 4, "qty": "many", "box": {"w": 4}}
        """);
    project.actions(
        """
        - {name: files, type: load, target: v_files, source: {type: cloudfiles, path: in, format: json, options: {cloudFiles.schemaHints: 'id INT, qty INT, at TIMESTAMP, box STRUCT<w: INT>'}}}
        - {name: check, type: transform, transform_type: data_quality, source: v_files, target: v_good, expectations_file: rules.yaml, mode: quarantine, quarantine: {dlq_table: c.s.dlq, source_table: c.s.good}}
        - {name: keep, type: write, source: v_good, write_target: {type: streaming_table, database: c.s, table: good}}
        """);
    PipelineSpec pipeline = project.load();
    String fix =
        "UPDATE "
            + table("dlq")
            + " SET _dlq_status = 'fixed', _row_data = parse_json(replace(to_json(_row_data), '%s',"
            + " '%s')) WHERE _row_data:id::int = %d";

    assertThat(new Planner(session(), pipeline).plan(RunOptions.defaults())).hasSize(5);
    assertThat(project.files().table("c")).doesNotExist();
    run(pipeline, RunOptions.defaults());
    assertThat(rows("id", "good")).containsExactly("1");
    assertThat(
            rows(
                "_row_data:id::int, _row_data:qty::string, array_join(_dlq_failed_rules.name, '+'),"
                    + " _dlq_status",
                "dlq"))
        .containsExactly(
            "2 -1 positive quarantined",
            "3 null positive quarantined",
            "4 many positive+fits quarantined");

    session().sql(fix.formatted("\"qty\":-1", "\"qty\":2", 2));
    session().sql(fix.formatted("many", "0", 4)); // Still wrong.
    MaintenancePolicy atOnce =
        new MaintenancePolicy(
            Instant.now(),
            Optional.of(Duration.ZERO),
            true,
            MaintenancePolicy.SAFE_AGE,
            Optional.empty(),
            1 << 20,
            false);
    // The fixes wait in the change feed, which vacuum must leave to their stream.
    assertThat(new Maintenance(session(), pipeline, RunOptions.defaults(), atOnce).run(name -> {}))
        .allMatch(outcome -> outcome.errors().isEmpty())
        .filteredOn(outcome -> outcome.role().equals("dead_letters"))
        .extracting(outcome -> outcome.name() + " " + outcome.result().notes().size())
        .containsExactly("c.s.dlq 1", "c.s.dlq_outbox 0");
    run(pipeline, RunOptions.defaults());
    assertThat(rows("id, qty, unix_micros(at) % 1000000, box.w", "good"))
        .containsExactly("1 5 null null", "2 2 123456 3");

    session().sql(fix.formatted("\"qty\":2", "\"qty\":9", 2)); // It has returned already.
    session().sql(fix.formatted("\"0\"", "7", 4));
    run(pipeline, RunOptions.defaults().fullRefresh());
    assertThat(rows("id, qty, box.w", "good")).containsExactly("1 5 null", "2 2 3", "4 7 4");
    assertThat(rows("_row_data:id::int, _dlq_status", "dlq"))
        .containsExactly("2 fixed", "3 quarantined", "4 fixed");
  }

  @Test
  void theShopGivesTheSameTablesInAllThreeFormats() {
    assertThat(tablesOf("shop"))
        .allSatisfy(rows -> assertThat(rows).isNotEmpty())
        .isEqualTo(tablesOf("dlt"))
        .isEqualTo(tablesOf("plumber"));
  }

  @Test
  @Tag("services")
  void theShopGivesThemInPythonToo() {
    assertThat(tablesOf("python")).isEqualTo(tablesOf("shop"));
  }

  /** The columns and the rows of each. */
  private List<List<String>> tablesOf(String example) {
    Path root = folder.resolve(example);
    Pipeline pipeline =
        Pipeline.load(
            session(), Path.of("../examples", example), LoadOptions.defaults().root(root));
    try {
      RunResult result = pipeline.run();
      assertThat(result.succeeded()).as("%s", result).isTrue();
    } finally {
      pipeline.close();
    }
    Path schema = root.resolve(example.equals("plumber") ? "tables/shop/dev" : "tables");
    return Stream.of("raw_orders", "orders", "customers", "sales_by_city")
        .map(name -> session().read().format("delta").load(schema.resolve(name).toString()))
        .flatMap(rows -> Stream.of(List.of(rows.schema().simpleString()), TestTable.text(rows)))
        .toList();
  }

  @Test
  void deadLettersCanBeReadInTheFirstRunEvenIfThereAreNone() {
    project.write("rules.yaml", "id > 0: {name: positive}\n");
    project.write("in/1.json", "{\"id\": 1}\n");
    project.actions(
        """
        - {name: count, type: write, write_target: {type: materialized_view, database: c.s, table: counts, sql: 'SELECT (SELECT count(*) FROM c.s.dlq) AS waiting, count(*) AS back FROM c.s.dlq_outbox'}}
        - {name: files, type: load, target: v_files, source: {type: cloudfiles, path: in, format: json}}
        - {name: check, type: transform, transform_type: data_quality, source: v_files, target: v_good, expectations_file: rules.yaml, mode: quarantine, quarantine: {dlq_table: c.s.dlq, source_table: c.s.good}}
        """);

    run(project.load(), RunOptions.defaults());

    assertThat(rows("waiting, back", "counts")).containsExactly("0 0");
  }

  @Test
  @Tag("quick")
  void aBackfillSetsTheNullsThatItsTablesStreamIgnores() {
    project.write(
        "in/1.json",
        """
        {"id": 1, "n": 1, "a": "x", "b": "y"}
        {"id": 1, "n": 3}
        """);
    project.actions(
        """
        - {name: files, type: load, target: v_files, source: {type: cloudfiles, path: in, format: json}}
        - {name: old, type: load, target: v_old, source: "SELECT '1' AS id, '2' AS n, 'z' AS a, string(NULL) AS b"}
        - {name: live, type: write, source: v_files, write_target: {type: streaming_table, database: c.s, table: t, mode: cdc, cdc_config: {keys: [id], sequence_by: n, scd_type: 2, ignore_null_updates: true}}}
        - {name: backfill, type: write, source: v_old, once: true, write_target: {type: streaming_table, database: c.s, table: t, create_table: false, mode: cdc, cdc_config: {keys: [id], sequence_by: n, scd_type: 2, ignore_null_updates: false}}}
        """);

    run(project.load(), RunOptions.defaults());

    assertThat(rows("__START_AT, a, b", "t")).containsExactly("1 x y", "2 z null", "3 z null");
  }
}
