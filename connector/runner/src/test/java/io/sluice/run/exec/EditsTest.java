package io.sluice.run.exec;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.sluice.run.NodeOutcome;
import io.sluice.run.Pipeline;
import io.sluice.run.RunTest;
import io.sluice.testing.TestTable;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** What an edit of a definition, or an unusual one, must not do to the rows. */
@Tag("slow")
class EditsTest extends RunTest {
  @Test
  void streamWithANewCheckpointIsRefusedUntilItIsRefreshedOrKeepsTheRows() {
    String node = "- {name: %s, source: $inbox, sinks: [{table_name: t%s}]}";
    inbox.write().append(1);
    succeed(load(node.formatted("a", "")), options);

    for (String edit : List.of(", flow: true", ", checkpoint_path: elsewhere")) {
      Pipeline edited = load(node.formatted("a", edit));
      assertThat(edited.plan(options).get(0).failure()).isPresent();
      assertThat(((NodeOutcome.Failed) edited.run(options).node("a")).error())
          .hasMessageContaining("[CHECKPOINT_CONFLICT]")
          .hasMessageContaining("--refresh full --select a");
    }
    succeed(load(node.formatted("a", ", flow: true")), options.fullRefresh());
    assertThat(table("t").ids()).containsExactly(1);

    Pipeline renamed = load(node.formatted("b", ", flow: true"));
    assertThat(renamed.run(options).succeeded()).isFalse();
    succeed(renamed, options.keepingRows());
    succeed(renamed, options);
    assertThat(table("t").ids()).containsExactly(1, 1);
  }

  @Test
  void nodeThatReadsItsOwnTableFindsItEmptyInARefreshAndHandsOverWhatItWrote() {
    inbox.write().append(1, 2);
    succeed(
        load(
            "- {name: a, source: {data: {id: [1]}, schema: id INT}, sinks: [{table_name: t, mode:"
                + " append}]}"),
        options);
    Pipeline pipeline =
        load(
            """
            - name: a
              source: {path: inbox, format: delta, selects: [id]}
              transformer: {nodes: [{expr: "SELECT * FROM {df} WHERE id NOT IN (SELECT id FROM t)"}]}
              sinks: [{table_name: t, mode: append}]
            - {name: b, source: {node_name: a}, sinks: [{table_name: u, mode: append}]}
            """);

    pipeline.node("a").execute();
    pipeline.node("b").execute();
    assertThat(table("u").ids()).containsExactly(2);

    succeed(pipeline, options.fullRefresh());
    assertThat(table("t").ids()).containsExactly(1, 2);
    assertThat(table("u").ids()).containsExactly(1, 2);
  }

  @Test
  void flowIsNotRefreshedAlone() {
    Pipeline pipeline =
        load(
            """
            - {name: a, source: $inbox, sinks: [{table_name: t, flow: true}]}
            - {name: b, source: $inbox, sinks: [{table_name: t, flow: true}]}
            """);
    assertThatThrownBy(() -> pipeline.node("a").fullRefresh(true).execute())
        .hasMessageContaining("together with other flows");
  }

  @Test
  void tableOfTheCatalogIsWaitedFor() {
    assertThat(
            load("""
            - {name: a, source: {sql: SELECT * FROM pipeline.t}}
            - {name: b, source: $inbox, sinks: [{table_name: t}]}
            """)
                .nodes())
        .containsExactly("b", "a");
  }

  @Test
  void definitionsThatWouldLoseOrRepeatRowsAreRefused() {
    assertThatThrownBy(
            () ->
                load(
                    """
                    - {name: files, source: {path: in, format: csv, as_stream: true, reader_kwargs: {cleanSource: delete}}}
                    - {name: a, source: {node_name: files, as_stream: true}, sinks: [{table_name: t, flow: true}]}
                    - {name: b, source: {node_name: files, as_stream: true}, sinks: [{table_name: u}]}
                    """))
        .hasMessageContaining("yaml:3: [DEFINITION_INVALID] cleanSource would remove");
    assertThatThrownBy(
            () ->
                load(
                    """
                    - {name: a, source: $inbox, sinks: [{table_name: t, flow: true}]}
                    - {name: b, source: $inbox, sinks: [{table_name: t, flow: true, quarantine: {path: q}}]}
                    """))
        .hasMessageContaining("the same quarantine");
  }

  @Test
  void statementOfANodeWithoutSinksRunsOnceHoweverManyReadIt() {
    TestTable audit = TestTable.local(project.folder().resolve("audit"));
    session.sql("SELECT 0 AS id").write().format("pipeline").save(audit.path());

    succeed(
        load(
            """
            - name: a
              transformer: {nodes: [{expr: "INSERT INTO delta.`%s` VALUES (1); SELECT 1 AS id"}]}
            - {name: b, source: {node_name: a}, sinks: [{table_name: b}]}
            """
                .formatted(audit.path())),
        options);

    assertThat(audit.ids()).containsExactly(0, 1);
    assertThat(table("b").ids()).containsExactly(1);
  }
}
