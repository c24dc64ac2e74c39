package io.sluice.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.sluice.cli.FixtureProject.Outcome;
import io.sluice.testing.Loopback;
import io.sluice.testing.RecordingWriter;
import io.sluice.testing.TestSpark;
import java.io.IOException;
import java.net.ServerSocket;
import java.net.SocketTimeoutException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A fixture touches no real table, file, server or topic. */
class FixtureIsolationTest {
  private FixtureProject project;

  @BeforeEach
  void open(@TempDir Path base) {
    project = new FixtureProject(base);
  }

  @Test
  void realTablesFoldersAndWritersStayAsTheyAre() throws IOException {
    Path real = project.folder().resolve("real");
    TestSpark.ids(9).write().format("delta").save(real.toString());
    project.write("landing/real.csv", "id\n9\n");
    project.write("tests/given.csv", "id\n1\n0\n");
    project.nodes(
        """
        - name: a
          root_path: own
          source:
            path: landing
            format: csv
            as_stream: true
            schema: id INT
            reader_kwargs: {cleanSource: delete}
          transformer: {nodes: [{expr: 'DELETE FROM delta.`%s`; SELECT * FROM {df}'}]}
          expectations: [{name: positive, expr: id > 0, action: quarantine}]
          sinks:
            - {path: real, checkpoint_path: checkpoint, quarantine: {path: rejects}}
            - {custom_writer: {func_name: %s, func_kwargs: {key: '%s'}}}
        """
            .formatted(real, RecordingWriter.class.getName(), real));
    project.fixtures(
        """
        - name: n
          node: a
          given: {landing: {files: given.csv}}
          expect: {rows: [{id: 1}], quarantined: [{id: 0, _failed_expectations: positive}]}
        """);
    List<String> before = tree();

    Outcome outcome = project.test("--root", project.folder().resolve("root").toString());

    assertThat(outcome.text())
        .contains("a statement that is no query was left out", "1 passed, 0 failed.");
    assertThat(tree()).isEqualTo(before);
    assertThat(RecordingWriter.calls(real)).isEmpty();
  }

  @Test
  void aQuarantineThatTheTableStoresIsMovedToo() throws IOException {
    project.nodes(
        """
        - name: a
          source: {table_name: raw}
          sinks:
            - table_name: a
              metadata:
                properties: {expect_or_quarantine.positive: id > 0, quarantine.path: '%s'}
        """
            .formatted(project.folder().resolve("rejects")));
    project.fixtures(
        "- {name: n, node: a, given: {raw: [{id: 0}]}, expect: {quarantined: [{id: 0}]}}");
    List<String> before = tree();

    assertThat(project.test().text()).contains("1 passed, 0 failed.");
    assertThat(tree()).isEqualTo(before);
  }

  @Test
  void noServerIsCalledAndNoSecretIsNeeded() throws IOException {
    try (ServerSocket server = Loopback.silentServer()) {
      project.nodes(
          """
          - name: a
            sources:
              - name: topic
                format: kafka
                reader_kwargs: {kafka.bootstrap.servers: '%1$s', subscribe: in}
              - name: names
                format: jdbc
                reader_kwargs: {url: 'jdbc:postgresql://%1$s/shop', dbtable: names, password: '${secret:shop/absent}'}
            transformer:
              nodes:
                - expr: SELECT n.name AS value FROM {sources.topic} t JOIN {sources.names} n ON CAST(t.value AS STRING) = n.code
            sinks:
              - {format: kafka, writer_kwargs: {kafka.bootstrap.servers: '%1$s', topic: out}}
          """
              .formatted("127.0.0.1:" + server.getLocalPort()));
      project.fixtures(
          """
          - name: n
            node: a
            given: {topic: [{value: t}], names: [{code: t, name: tea}]}
            expect: {rows: [{value: tea}]}
          """);

      assertThat(project.test().text()).contains("1 passed, 0 failed.");

      server.setSoTimeout(1);
      assertThatThrownBy(server::accept).isInstanceOf(SocketTimeoutException.class);
    }
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "expr: \"SELECT * FROM {df}, IDENTIFIER(trim('delta.`REAL`'))\"",
        "expr: \"SELECT * FROM {df}, table_changes_by_path('REAL', 0)\"",
        "expr: \"CREATE TEMPORARY VIEW v USING delta OPTIONS (path 'REAL'); SELECT * FROM {df},"
            + " v\"",
        "{func_name: selectExpr, dataframe_api: NATIVE, func_args: ['(SELECT max(id) FROM"
            + " delta.`REAL`) AS id']}",
        "{func_name: selectExpr, dataframe_api: NATIVE, func_args: ['(SELECT max(id) FROM"
            + " lake.db.t) AS id']}"
      })
  void aReadThatNoRowsCanStandInForIsRefusedUnopened(String step) {
    // Opening either the table or the catalog would give another error.
    project.write("real/_delta_log/00000000000000000000.json", "not a log");
    project.nodes(
        """
        - name: a
          configuration: {spark.sql.catalog.lake: no.such.Catalog}
          source: {table_name: raw}
          transformer:
            nodes:
              - %s
        """
            .formatted(step.replace("REAL", project.folder().resolve("real").toString())));
    project.fixtures("- {name: n, node: a, given: {raw: [{id: 1}]}, expect: {error: a}}");

    Outcome outcome = project.test();

    assertThat(outcome.text())
        .contains("pipeline.yaml:8: [UNSUPPORTED]", "which a fixture cannot stand in for");
    assertThat(outcome.exitCode()).isEqualTo(2);
  }

  private List<String> tree() throws IOException {
    try (Stream<Path> all = Files.walk(project.folder())) {
      return all.sorted().map(path -> path + " " + path.toFile().lastModified()).toList();
    }
  }
}
