package io.sluice.run.exec;

import static org.assertj.core.api.Assertions.assertThat;

import io.sluice.error.ErrorCode;
import io.sluice.run.NodeOutcome;
import io.sluice.run.Pipeline;
import io.sluice.run.RunListener;
import io.sluice.run.RunResult;
import io.sluice.run.RunTest;
import io.sluice.testing.Rival;
import io.sluice.testing.ScriptedLogStore;
import io.sluice.testing.TestTable;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Nodes that read their own table, while a writer outside the pipeline changes it. */
@Tag("slow")
class StaleNodeTest extends RunTest {
  private static final String OWN_RULES = "expectations: [{name: any, expr: id > 0, action: drop}]";

  @BeforeEach
  void fillTables() {
    Rival.register(session);
    inbox.write().append(1, 2, 3);
  }

  @Test
  void aNodeRunsAgain() {
    Pipeline pipeline = newRowsInto("{table_name: t, mode: append}");
    table("t").write().append(1);

    Rival.during(() -> succeed(pipeline, options), () -> table("t").write().append(2));

    assertThat(table("t").ids()).containsExactly(1, 2, 3);
    assertThat(heard).anyMatch(text -> text.contains("runs again"));
  }

  @Test
  void rowsThatAreKeptForSeveralWritesAreComputedAgain() {
    Pipeline pipeline =
        newRowsInto(
            "{table_name: t, mode: append}, {table_name: u, mode: append, " + OWN_RULES + "}");
    table("t").write().append(1);

    Rival.during(() -> succeed(pipeline, options), () -> table("t").write().append(2));

    assertThat(table("t").ids()).containsExactly(1, 2, 3);
    assertThat(table("u").ids()).containsExactly(3);
  }

  @Test
  void aLaterWriteOfKeptRowsFails() {
    Pipeline pipeline =
        newRowsInto(
            "{table_name: u, mode: append}, {table_name: t, mode: append, " + OWN_RULES + "}");
    table("t").write().append(1);
    AtomicReference<RunResult> result = new AtomicReference<>();

    Rival.during(() -> result.set(pipeline.run(options)), () -> table("t").write().append(2));

    assertThat(result.get().nodes())
        .singleElement()
        .isInstanceOfSatisfying(
            NodeOutcome.Failed.class,
            failed -> assertThat(failed.error().code()).isEqualTo(ErrorCode.READ_CONFLICT));
    assertThat(table("t").ids()).containsExactly(1, 2);
  }

  @Test
  void aNodesOwnEarlierWriteIsNoRival() {
    Pipeline pipeline =
        newRowsInto(
            "{table_name: t, mode: append, shared: {writer_id: a}}, {table_name: t, mode: append,"
                + " shared: {writer_id: b}, "
                + OWN_RULES
                + "}");
    table("t").writer("c").append(1, 2);

    succeed(pipeline, options);

    assertThat(table("t").ids()).containsExactly(1, 2, 3, 3);
  }

  @Test
  void aStreamThatKeepsRunningIsStartedAgain() throws Exception {
    TestTable target = TestTable.remote(project.folder().resolve("t"));
    target.write().append(1);
    Pipeline pipeline =
        load(
            """
            - name: a
              source: $inbox
              transformer: {nodes: [{expr: "SELECT id FROM {df} ANTI JOIN delta.`%1$s` USING (id)"}]}
              sinks: [{path: '%1$s', mode: append}]
            """
                .formatted(target.path()));
    BlockingQueue<NodeOutcome> outcomes = new LinkedBlockingQueue<>();
    RunListener listener =
        new RunListener() {
          @Override
          public void finished(NodeOutcome outcome) {
            outcomes.add(outcome);
          }
        };
    Future<RunResult> run =
        CompletableFuture.supplyAsync(() -> pipeline.run(options.continuous().listener(listener)));
    try {
      assertThat(outcomes.poll(2, TimeUnit.MINUTES)).isInstanceOf(NodeOutcome.Done.class);
      ScriptedLogStore.beforeNextCommit(target, () -> target.write().append(4));
      inbox.write().append(4, 5);
      assertThat(outcomes.poll(2, TimeUnit.MINUTES)).isInstanceOf(NodeOutcome.Done.class);
    } finally {
      pipeline.stop();
    }

    assertThat(run.get().succeeded()).isTrue();
    assertThat(target.ids()).containsExactly(1, 2, 3, 4, 5);
  }

  private Pipeline newRowsInto(String sinks) {
    return load(
        """
        - name: a
          source: {path: inbox, format: delta}
          transformer:
            nodes:
            - expr: SELECT rival(id) AS id FROM (SELECT /*+ COALESCE(1) */ id FROM {df} ANTI JOIN t USING (id))
          sinks: [%s]
        """
            .formatted(sinks));
  }
}
