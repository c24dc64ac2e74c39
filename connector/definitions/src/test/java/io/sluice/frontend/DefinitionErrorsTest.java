package io.sluice.frontend;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import io.sluice.error.DefinitionException;
import io.sluice.testing.TestPipeline;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class DefinitionErrorsTest {
  private TestPipeline project;

  @BeforeEach
  void createProject(@TempDir Path directory) {
    project = new TestPipeline(directory.resolve("project"));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '^',
      textBlock =
          """
          sinks: [{path: "out/${vars.zone}"}] | [VARIABLE_UNKNOWN] variable 'zone'
          sinks: [{path: "${{ 1 + }}"}] | cannot work out
          sinks: [{path: t, mode: apend}] | Did you mean 'append'?
          sinks: [{tabel_name: t}] | Did you mean 'table_name'?
          sinks: [{path: t, shared: {writerid: x}}] | Did you mean 'shared.writer_id'?
          sinks: [{mode: append}] | a sink has no target
          sinks: [{path: t, table_name: t}] | both a path and a table's name
          sinks: [{table_name: ../x}] | cannot name a table
          sinks: [{table_name: x, schema_name: /etc}] | cannot name a table
          sinks: [{table_name: a.x, schema_name: b}] | does not fit
          sinks: [{path: t, as_stream: true}] | as_stream is true, but the frame is a batch
          sinks: [{pipeline_view_name: v, mode: merge}] | for a view
          sinks: [{pipeline_view_name: v}, {pipeline_view_name: V}] | also has 'v'
          sinks: [{table_name: v, table_type: view}] | exactly one step
          sinks: [{path: v, table_type: view}] | has no table_name
          sinks: [{custom_writer: my_package.write}] | is no Java class
          sinks: [{path: t, mode: complete}] | is for streams
          sinks: [{path: t, mode: merge}] | primary_keys
          sinks: [{path: t}, {path: ./t/}] | Set 'shared: true'
          sinks: [{path: t, shared: true}, {path: t, shared: true}] | its own shared.writer_id
          sinks: [{table_name: a}, {table_name: a.b}] | overlaps
          sinks: [{path: t}, {path: q, is_quarantine: true}] | no rule quarantines rows
          sinks: !use sinks.yaml | there is no file
          sinks: &loop [*loop] | its own alias
          sinks: {path: t} | must be a list
          sink: [{path: t}] | Did you mean 'sinks'?
          name: again | already set on line 3
          depends_on: [b] | no node named 'b'
          tags: daily | must be a list
          root_path: [a] | must be text
          transformer: {nodes: [{func_name: selct, func_args: [a]}]} | Did you mean 'select'?
          transformer: {nodes: [{expr: "SELECT * FROM {sources.x}"}]} | no source named 'x'
          transformer: {nodes: [{expr: "SELECT * FROM {node.x}"}]} | names no input
          """)
  void mistakeInNodeIsOneErrorOnItsLine(String line, String message) {
    assertThat(errors("- name: a\n  source: {table_name: s}\n  " + line))
        .singleElement()
        .asString()
        .startsWith("project/pipeline.yaml:5: ")
        .contains(message);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '^',
      textBlock =
          """
          source: {path: x} | has no 'format'
          source: {path: x, format: cvs} | Did you mean 'csv'?
          source: {pth: x, format: csv} | Did you mean 'path'?
          source: {table_name: x, reader_kwargs: {skipChangeComits: true}} | Did you mean 'skipChangeCommits'?
          source: {table_name: x, reader_methods: [{name: option, args: [a]}]} | do not fit option
          source: {table_name: x, whole_sink: true} | does not apply to a table
          source: {sql: SELECT * FROM t, as_stream: true} | streams no table
          source: {sql: SELECT * FROM STREAM t} | STREAM is only for
          source: {sql: "SELECT * FROM {df}"} | cannot read {df}
          source: {path: x, format: csv, has_header: maybe} | cannot be 'maybe'
          source: {path: x, format: parquet, has_header: true} | does not apply to parquet
          source: {path: x, format: csv, schema: {columns: {id: Int65}}} | cannot be 'Int65'
          source: {path: x, table_name: y} | has path and table_name
          source: {path: x, format: csv, schema: {columns: [{name: id, dtype: int, nullable: false}]}} | add an expectation
          source: {path: x, format: csv, schema: id INT not null} | add an expectation
          source: {data: 1} | 'data' must be a list
          sources: [{table_name: x}, {table_name: y}] | no step reads this source
          transformer: {nodes: [{expr: "SELECT * FROM {df}"}]} | has none
          """)
  void mistakeInSourceIsOneErrorOnItsLine(String line, String message) {
    assertThat(errors("- name: a\n  " + line))
        .singleElement()
        .asString()
        .startsWith("project/pipeline.yaml:4: ")
        .contains(message);
  }

  @Test
  void allErrorsComeTogetherInLineOrder() {
    List<String> errors =
        errors(
            """
            - name: a
              transformer:
                nodes:
                - expr: |
                    SELECT '${vars.missing}'
                - expr: |
                    SELECT *
                    FROM {nodes.bb}
              expectations:
              - {name: r, expr: a, action: explode}
              sinks:
              - path: t
                mdoe: append
                reset_mode: nope
            - {name: b, source: {node_name: c}}
            - {name: c, source: {node_name: b}}
            - {name: C, source: {table_name: s}}
            """);

    assertThat(errors)
        .extracting(error -> error.split(":")[1])
        .containsExactly("7", "10", "12", "15", "16", "17", "19");
    assertThat(errors.get(5)).contains("cycle: b -> c -> b");
  }

  @Test
  void secretsAreNotQuoted() {
    assertThat(errors("- name: a\n  sinks: [{fs.s3a.secret.key: hunter2 : : ]"))
        .singleElement()
        .asString()
        .contains("pipeline.yaml:4", "malformed")
        .doesNotContain("hunter2");
    assertThat(errors("- {name: a, sinks: [{path: 'x://me:hunter2@h/t', pasword: hunter2}]}"))
        .isNotEmpty()
        .noneMatch(error -> error.contains("hunter2"));
  }

  @Test
  void variableCyclesAndMisspeltArgumentsAreRefused() {
    String yaml = "{name: '${vars.a}', variables: {a: '${vars.b}', b: '${vars.a}'}, nodes: []}";

    assertThatThrownBy(() -> project.load(yaml, Map.of("aa", "1"), Map.of()))
        .hasMessageContaining("cycle: a -> b -> a")
        .hasMessageContaining(
            "--var sets 'aa', which the pipeline never mentions. Did you mean 'a'?");
  }

  @ParameterizedTest
  @ValueSource(strings = {"", "{table_name: s}, "})
  void shapedSourceThatStepsBypassIsRefused(String before) {
    String nodes =
        """
        - {name: x, source: {table_name: s}}
        - name: a
          sources: [%s{name: good, node_name: x, filter: ok}]
          transformer: {nodes: [{expr: "SELECT * FROM {%s}"}, {expr: "SELECT * FROM {df}"}]}
        - {name: y, source: {table_name: s}}
        """;

    assertThat(errors(nodes.formatted(before, "nodes.y")))
        .singleElement()
        .asString()
        .contains("yaml:5: ", "has no effect");
    assertThat(project.withNodes(nodes.formatted(before, "sources.good")).nodes()).hasSize(3);
    assertThat(project.withNodes(nodes.formatted(before, "nodes.x")).nodes()).hasSize(3);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {"out/t", "out/t/day=1", "out/*/*.parquet", "o?t/{t,u}", "{in,out/t}", "out"})
  void ownTableReadAsParquetIsRefused(String path) {
    project = new TestPipeline(project.folder().resolve("a [b]"));
    String nodes =
        """
        - {name: a, source: {table_name: s}, sinks: [{path: out/t}]}
        - {name: b, source: {path: '%s', format: parquet}}
        """;

    assertThat(errors(nodes.formatted(path)))
        .singleElement()
        .asString()
        .contains("yaml:4: ", "format: delta");
    assertThat(project.withNodes(nodes.formatted("out/*.parquet")).nodes()).hasSize(2);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          {table_name: s} | | cannot be streamed
          {table_name: s, as_stream: true} | {path: t, mode: complete} | a stream cannot follow
          {table_name: s, as_stream: true} | {path: t, checkpoint_path: ./c/} | also has 'checkpoint
          """)
  void streamThatCannotWorkIsRefused(String source, String sink, String message) {
    assertThat(
            errors(
                """
                - {name: a, source: %s, sinks: [%s]}
                - {name: b, source: {node_name: a, as_stream: true}, sinks: [{path: u, checkpoint_path: c}]}
                """
                    .formatted(source, sink == null ? "" : sink)))
        .singleElement()
        .asString()
        .contains("yaml:4: ", message);
  }

  private List<String> errors(String nodes) {
    return catchThrowableOfType(DefinitionException.class, () -> project.withNodes(nodes))
        .problems()
        .stream()
        .map(Object::toString)
        .toList();
  }
}
