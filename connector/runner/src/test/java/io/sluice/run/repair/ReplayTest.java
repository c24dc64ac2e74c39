package io.sluice.run.repair;

import static org.assertj.core.api.Assertions.assertThat;

import io.sluice.error.ErrorCode;
import io.sluice.error.PipelineException;
import io.sluice.options.WriteContext;
import io.sluice.options.WriteParser;
import io.sluice.pipeline.NodeSink;
import io.sluice.run.NodeOutcome;
import io.sluice.run.Pipeline;
import io.sluice.run.RunResult;
import io.sluice.run.RunTest;
import io.sluice.run.command.PipelineRunner;
import io.sluice.run.command.Quarantines;
import io.sluice.spec.Mode;
import io.sluice.spec.SinkSpec;
import io.sluice.spec.TableDirectory;
import io.sluice.testing.ScriptedLogStore;
import io.sluice.testing.TestTable;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.assertj.core.groups.Tuple;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("slow")
class ReplayTest extends RunTest {
  private static final String STREAM =
      """
      - name: a
        source: $inbox
        expectations: [%s]
        sinks: [%s]
      """;
  private static final ScriptedLogStore.Step CRASH =
      () -> {
        throw new IllegalStateException("power cut");
      };
  private static final String SMALL = "{name: small, expr: id < %d, action: quarantine}";

  @Test
  void rowsThatNowPassMoveOnceAndTheRestGetTodaysReasons() {
    feed("1, 5, 6, 7, 8, 9");
    String below = "- {name: b, source: {node_name: a, as_stream: true}, sinks: [{table_name: b}]}";
    succeed(load(STREAM.formatted(SMALL.formatted(2), "{table_name: a}") + below), options);
    List<String> times = table("a_quarantine").rows("_quarantined_at");
    Pipeline fixed =
        load(
            STREAM.formatted(
                    SMALL.formatted(9)
                        + ", {name: odd, expr: id % 2 = 1}"
                        + ", {name: divides, expr: 1 / (id - 7) <> 0, action: drop}"
                        + ", {name: not_8, expr: id <> 8, action: fail}"
                        + ", {name: many, expr: count(*) > 100, type: aggregate, action: fail}",
                    "{table_name: a}")
                + below);
    Quarantines quarantines = new Quarantines(session, specOf(fixed));

    assertThat(quarantines.list(options))
        .containsExactly(
            new Quarantines.Count(List.of("a"), "a_quarantine", 5, Map.of("small", 5L), 0));
    assertThat(quarantines.preview(options))
        .extracting(Quarantines.Count::rows, Quarantines.Count::passing)
        .containsExactly(Tuple.tuple(3L, 2L));
    assertThat(moved(fixed)).isEqualTo(2);
    assertThat(moved(fixed)).isZero();

    assertThat(table("a").rows()).containsExactly("1", "5", "6");
    assertThat(table("a_quarantine").rows("id", "_failed_expectations"))
        .containsExactly("7 [divides]", "8 [not_8, odd]", "9 [small]");
    assertThat(table("a_quarantine").rows("_quarantined_at")).isSubsetOf(times);
    succeed(fixed, options.select("b"));
    assertThat(table("b").ids()).containsExactly(1, 5, 6);
    assertThat(ReplayJournal.mayBeAnyIn(specOf(fixed))).isFalse();
  }

  @Test
  void crashAtAnyCommitIsFinishedWithNoRowLostOrRepeated() {
    TestTable first = TestTable.remote(project.folder().resolve("first"));
    TestTable second = TestTable.remote(project.folder().resolve("second"));
    String sinks = "{path: '%s'}, {path: '%s'}".formatted(first.path(), second.path());
    feed("0, 1, 2, 3, 4, 9");
    succeed(load(STREAM.formatted(SMALL.formatted(1), sinks)), options);

    List<Runnable> faults =
        List.of(
            () -> ScriptedLogStore.beforeNextCommit(first, CRASH),
            () -> ScriptedLogStore.beforeNextCommit(second, CRASH),
            () -> ScriptedLogStore.beforeNextCommit(first.quarantine(), CRASH));

    for (int id = 1; id <= faults.size(); id++) {
      Pipeline fixed = load(STREAM.formatted(SMALL.formatted(id + 1), sinks));
      faults.get(id - 1).run();
      assertThat(fixed.replay(options).succeeded()).isFalse();
      assertThat(first.quarantine().ids()).contains(id);

      assertThat((id == 2 ? fixed.run(options) : fixed.replay(options)).succeeded()).isTrue();

      List<Integer> passed = IntStream.rangeClosed(0, id).boxed().toList();
      assertThat(first.ids()).isEqualTo(passed);
      assertThat(second.ids()).isEqualTo(passed);
      assertThat(first.quarantine().ids()).hasSize(5 - id).doesNotContainAnyElementsOf(passed);
    }
  }

  @Test
  void writerOfASharedTableReplaysOnlyItsOwnRowsIntoAQuarantineSinkOrBeside() {
    feed("1, 5, 9");
    String nodes =
        """
        - name: a
          source: {path: inbox, format: delta}
          expectations: [%1$s]
          sinks: [{table_name: t, shared: {writer_id: a}}]
        - name: b
          source: {path: inbox, format: delta}
          expectations: [%1$s]
          sinks: [{table_name: t, shared: {writer_id: b}}]
        - name: c
          source: {path: inbox, format: delta}
          expectations: [%1$s]
          sinks:
            - {table_name: c, mode: append}
            - {table_name: held, is_quarantine: true, shared: {writer_id: c}}
        """;
    succeed(load(nodes.formatted(SMALL.formatted(2))), options);

    assertThat(
            load(nodes.formatted(SMALL.formatted(6))).replay(options.select("a", "c")).succeeded())
        .isTrue();

    assertThat(table("t").rows()).containsExactly("a 1", "a 5", "b 1");
    assertThat(table("t_quarantine").rows("_pipeline_writer", "id"))
        .containsExactly("a 9", "b 5", "b 9");
    assertThat(table("c").ids()).containsExactly(1, 5);
    assertThat(table("held").rows("_pipeline_writer", "id")).containsExactly("c 9");
  }

  @Test
  void replayedEventDoesNotReplaceANewerOneAlsoAfterItsRuleIsRemoved() {
    session
        .sql("SELECT * FROM VALUES (1, 1, 'bad'), (1, 2, 'new'), (2, 1, 'bad') AS t(id, at, v)")
        .write()
        .format("pipeline")
        .save(inbox.path());
    String sink = "{table_name: a, merge_cdc_options: {primary_keys: [id], order_by: at}}";
    succeed(
        load(STREAM.formatted("{name: good, expr: v <> 'bad', action: quarantine}", sink)),
        options);

    assertThat(moved(load(STREAM.formatted("", sink)))).isEqualTo(2);

    assertThat(table("a").rows("id", "v")).containsExactly("1 new", "2 bad");
    assertThat(table("a_quarantine").rows()).isEmpty();
  }

  @Test
  void sinkThatRefusesTheRowsHoldsUpNoRun() {
    feed("1, 5");
    String sinks = "{table_name: a}, {table_name: b}";
    succeed(load(STREAM.formatted(SMALL.formatted(2), sinks)), options);
    table("b").sql("ALTER TABLE $t ADD CONSTRAINT tiny CHECK (id < 3)");
    Pipeline fixed = load(STREAM.formatted(SMALL.formatted(9), sinks));

    assertThat(errorOf(fixed).code()).isEqualTo(ErrorCode.CONSTRAINT_VIOLATED);

    succeed(fixed, options);
    assertThat(table("a").ids()).containsExactly(1);
    assertThat(table("a_quarantine").rows("id", "_failed_expectations"))
        .containsExactly("5 [small]");
  }

  @Test
  void replayThatCouldRepeatOrUndoARowIsRefused() {
    feed("1, 5");
    String node =
        "- {name: %1$s, source: {path: inbox, format: delta}, expectations: [%3$s],"
            + " sinks: [{table_name: %1$s, %2$s}]}\n";
    Map<String, String> sinks =
        Map.of(
            "some", "replaceWhere: id > 0",
            "unordered", "merge_cdc_options: {primary_keys: [id]}",
            "files", "quarantine: {format: csv}");
    Pipeline pipeline =
        load(
            sinks.entrySet().stream()
                .map(sink -> node.formatted(sink.getKey(), sink.getValue(), SMALL.formatted(2)))
                .collect(Collectors.joining()));
    succeed(pipeline, options);

    assertThat(pipeline.replay(options).nodes())
        .map(outcome -> ((NodeOutcome.Failed) outcome).error().getMessage())
        .allMatch(message -> message.startsWith("[REPLAY_REFUSED]"))
        .anyMatch(message -> message.contains("'some'") && message.contains("repeated"))
        .anyMatch(message -> message.contains("'unordered'") && message.contains("order_by"))
        .anyMatch(message -> message.contains("'files'") && message.contains("plain files"));
    assertThat(new Quarantines(session, specOf(pipeline)).list(options))
        .extracting(Quarantines.Count::byRule)
        .containsExactly(Map.of("small", 1L), Map.of("small", 1L), Map.of("small", 1L));
  }

  @Test
  void optionsOfARunAreLeftOutWhereverTheyStand() {
    NodeSink sink =
        specOf(
                load(
                    """
                    - name: a
                      source: {path: inbox, format: delta}
                      expectations: [{name: r, expr: id > 0}]
                      sinks:
                        - table_name: a
                          writer_kwargs: {txnAppId: own, compression: zstd}
                          writer_methods:
                            - {name: option, args: [txnVersion, 3]}
                            - {name: options, kwargs: {overwriteSchema: true, userMetadata: m}}
                    """))
            .node("a")
            .sinks()
            .get(0);

    SinkSpec spec =
        WriteParser.parse(
                ReplayOptions.of(sink, false), WriteContext.batch(Mode.APPEND), TableDirectory.NONE)
            .first();

    assertThat(spec.mode()).isEqualTo(Mode.APPEND);
    assertThat(spec.transaction()).isEmpty();
    assertThat(spec.expectations()).isEmpty();
    assertThat(spec.userMetadata()).contains("m");
    assertThat(spec.target().fileOptions()).containsEntry("compression", "zstd");
  }

  @Test
  void editsAndARenamingAfterACrashUndoNothing() {
    TestTable sink = TestTable.remote(project.folder().resolve("sink"));
    String sinks = "{path: '%s'}".formatted(sink.path());
    feed("1, 5, 5, 90, 91, 92, 92");
    succeed(load(STREAM.formatted(SMALL.formatted(2), sinks)), options);
    String nodes = STREAM.formatted(SMALL.formatted(9), sinks);
    ScriptedLogStore.beforeNextCommit(sink.quarantine(), CRASH);
    assertThat(errorOf(load(nodes))).hasMessageContaining("unfinished");

    sink.quarantine().sql("UPDATE $t SET id = 7 WHERE id = 90");
    sink.quarantine().sql("DELETE FROM $t WHERE id = 91");
    project.write("pipeline.yaml", "name: renamed\nnodes:\n" + nodes.replace("$inbox", INBOX));

    Pipeline renamed = Pipeline.load(session, project.folder());
    new PipelineRunner(session, specOf(renamed))
        .changeTables("adopt", options, tables -> tables.adopt(List.of()));

    assertThat(moved(renamed)).isEqualTo(1);
    assertThat(sink.ids()).containsExactly(1, 5, 5, 7);
    assertThat(sink.quarantine().ids()).containsExactly(92, 92);
  }

  @Test
  void unfinishedBatchRefusesAReplayAndARefreshDiscardsAnUnfinishedOne() {
    TestTable sink = TestTable.remote(project.folder().resolve("sink"));
    String sinks = "{path: '%s'}".formatted(sink.path());
    Pipeline strict = load(STREAM.formatted(SMALL.formatted(2), sinks));
    Pipeline fixed = load(STREAM.formatted(SMALL.formatted(9), sinks));
    feed("1, 5");
    ScriptedLogStore.beforeNextCommit(sink, CRASH);
    assertThat(strict.run(options).succeeded()).isFalse();
    assertThat(errorOf(fixed)).hasMessageContaining("Run it first");

    succeed(strict, options);
    ScriptedLogStore.beforeNextCommit(sink.quarantine(), CRASH);
    assertThat(errorOf(fixed)).hasMessageContaining("unfinished");
    succeed(strict, options.fullRefresh());

    assertThat(moved(fixed)).isEqualTo(1);
    assertThat(sink.ids()).containsExactly(1, 5);
  }

  @Test
  @Tag("quick")
  void rowsAreJudgedAndMovedAsTheirInputWas() {
    session
        .sql(
            "SELECT explode(array(12345, 1234, 123)) AS id, map(1, parse_json('[1]')) AS `a.b`,"
                + " TIMESTAMP'1500-01-01 01:00:00.123456' AS at, DATE'2020-01-01' AS at_as_date")
        .write()
        .format("pipeline")
        .save(inbox.path());
    String rule = "{name: long, expr: 'length(id) >= %d', action: quarantine}";
    String sinks = "{table_name: a, schema_definition: 'id DECIMAL(12,2)'}, {table_name: b}";
    succeed(load(STREAM.formatted(rule.formatted(5), sinks)), options);

    assertThat(moved(load(STREAM.formatted(rule.formatted(4), sinks)))).isEqualTo(1);

    assertThat(table("b").rows()).hasSize(2).isSubsetOf(inbox.rows());
    assertThat(table("a_quarantine").rows("id")).containsExactly("123.00");
  }

  @Test
  void flowsReplayByTheirRulesButNotAValueOfAnotherType() {
    feed("1, 5");
    String nodes =
        """
        - {name: plain, source: $inbox, sinks: [{table_name: t, flow: true}]}
        - {name: a, source: $inbox, expectations: [%s], sinks: [{table_name: t, flow: true}]}
        """;
    succeed(load(nodes.formatted(SMALL.formatted(2))), options);
    session
        .sql("SELECT '6' AS id")
        .write()
        .format("pipeline")
        .mode("append")
        .option("schema_definition", "id INT")
        .option("expect_or_quarantine.small", "id < 2")
        .save(table("t").path());

    assertThat(
            moved(
                load(
                    nodes.formatted(
                        "{name: big, expr: id <=> 5 OR id IS NULL, action: quarantine}"))))
        .isEqualTo(1);

    assertThat(table("t").rows()).containsExactly("1", "1", "5", "5");
    assertThat(table("t_quarantine").rows("id_as_string", "_failed_expectations"))
        .containsExactly("6 [small]");
    assertThat(heard).anyMatch(note -> note.contains("id_as_string"));
  }

  private void feed(String ids) {
    session
        .sql("SELECT explode(array(%s)) AS id".formatted(ids))
        .write()
        .format("pipeline")
        .mode("append")
        .save(inbox.path());
  }

  private long moved(Pipeline pipeline) {
    RunResult result = pipeline.replay(options.select("a"));
    assertThat(result.succeeded()).as("%s", result).isTrue();
    return result.nodes().get(0).writes().get(0).rowsWritten();
  }

  private PipelineException errorOf(Pipeline pipeline) {
    return ((NodeOutcome.Failed) pipeline.replay(options).nodes().get(0)).error();
  }
}
