package io.sluice.frontend;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.sluice.definition.LoadRequest;
import io.sluice.pipeline.FileSource;
import io.sluice.pipeline.NodeSink;
import io.sluice.pipeline.PipelineSpec;
import io.sluice.pipeline.SqlStep;
import io.sluice.pipeline.Step;
import io.sluice.spec.Expectation;
import io.sluice.spec.Mode;
import io.sluice.spec.Sharing;
import io.sluice.spec.SinkSpec;
import io.sluice.testing.TestPipeline;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class PipelineLoaderTest {
  private TestPipeline project;

  @BeforeEach
  void createProject(@TempDir Path directory) throws IOException {
    project = new TestPipeline(directory.toRealPath().resolve("project"));
  }

  @Test
  void nodesFollowWhatTheyNameAndTheWritersOfWhatTheyRead() {
    PipelineSpec pipeline =
        project.withNodes(
            """
            - {name: ordered, source: {table_name: other}, depends_on: [by_sql]}
            - {name: by_sql, transformer: {nodes: [{expr: "SELECT * FROM {nodes.by_name}"}]}}
            - {name: by_name, source: {node_name: by_path}}
            - {name: by_path, source: {path: ./out/../out/t/, format: delta}}
            - {name: by_table, source: {table_name: RAW.Loads_quarantine}, sinks: [{path: out/t}]}
            - name: first
              source: {table_name: raw.loads}
              sinks: [{table_name: loads, schema_name: raw, expect_or_quarantine: {ok: id > 0}}]
            """);

    assertThat(pipeline.graph().order())
        .containsExactly("first", "by_table", "by_path", "by_name", "by_sql", "ordered");
  }

  @Test
  void tablesInSqlAndFilesOfOtherNodesAreDependencies() {
    PipelineSpec pipeline =
        project.withNodes(
            """
            - {name: last, transformer: {nodes: [{expr: "SELECT * FROM raw.a JOIN live.v, delta.`./out/d`"}]}}
            - {name: files, source: {path: out/*/*.csv, format: csv}}
            - {name: a, source: {table_name: s}, sinks: [{table_name: raw.a}]}
            - {name: view, source: {table_name: s}, sinks: [{pipeline_view_name: v}]}
            - {name: d, source: {table_name: s}, sinks: [{path: out/d}]}
            - {name: csv, source: {table_name: s}, sinks: [{path: out/c, format: csv}]}
            """);

    assertThat(pipeline.graph().upstreamOf("last")).containsExactly("a", "view", "d");
    assertThat(pipeline.graph().upstreamOf("files")).containsExactly("csv");
  }

  @Test
  void rootsMountsAndAnOrchestratorsSchemaDecideWhereThingsGo() {
    project.write(
        "pipeline.yaml",
        """
        name: p
        root_path: dbfs:/p
        orchestrator: {type: LAKEFLOW_DECLARATIVE_PIPELINE, catalog: dev, schema: sales}
        nodes:
          - name: a
            source: {path: dbfs:/in/x, format: csv, as_stream: true}
            sinks: [{table_name: t}, {table_name: raw.t, checkpoint_path: own}]
        """);
    LoadRequest request =
        project.request(
            Map.of(), Map.of(), LoadRequest.Selection.NONE, LoadRequest.SecretSources.NONE);

    PipelineSpec pipeline =
        PipelineLoader.load(
            request, Map.of("dbfs:/", "/lake", "dbfs:/in", "/landing", "dbfs:/i", "/other"));

    assertThat(stored(pipeline, "a").path()).isEqualTo("/landing/x");
    assertThat(pipeline.node("a").sinks())
        .extracting(Object::toString)
        .containsExactly("/lake/p/tables/dev/sales/t", "/lake/p/tables/dev/raw/t");
    assertThat(pipeline.node("a").writes().get(0).checkpoint().orElseThrow())
        .startsWith("/lake/p/checkpoints/p-");
    assertThat(pipeline.node("a").writes().get(1).checkpoint()).contains(project.folder() + "/own");
    assertThatThrownBy(() -> PipelineLoader.load(request, Map.of()))
        .hasMessageContaining("--mount");
  }

  @Test
  void sinkBecomesConnectorOptions() {
    SinkSpec sink =
        firstSink(
                """
                - name: a
                  source: {table_name: s}
                  expectations: [{name: few, expr: id > 0, action: FAIL, tolerance: {rel: 0.5}}]
                  sinks:
                  - catalog_name: dev
                    table_name: raw.loads
                    shared: {}
                    schema: {columns: {id: Int64, tags: {name: List, inner: str}}}
                    metadata: {properties: {owner: 007}, columns: [{name: id, comment: Key}]}
                    writer_methods: [{name: partitionBy, args: [id]}]
                """)
            .spec();

    assertThat(sink.target().path()).isEqualTo(project.table("dev/raw/loads").toString());
    assertThat(sink.mode()).isEqualTo(Mode.OVERWRITE);
    assertThat(sink.sharing())
        .isEqualTo(new Sharing.ByColumn(Optional.of("p.a"), Optional.empty()));
    assertThat(sink.target().schemaDefinition()).contains("`id` BIGINT, `tags` ARRAY<STRING>");
    assertThat(sink.target().properties()).isEqualTo(Map.of("owner", "007"));
    assertThat(sink.target().columnComments()).isEqualTo(Map.of("id", "Key"));
    assertThat(sink.target().layout().partitionBy()).containsExactly("id");
    assertThat(sink.expectations().get(0).tolerance()).hasToString("50% of the rows");
  }

  @Test
  void quarantineSinkJoinsTheFirstWriteAndLaterSinksOnlyDrop() {
    List<NodeSink> sinks =
        project
            .withNodes(
                """
                - name: a
                  source: {table_name: s}
                  expectations: [{name: ok, expr: id > 0, action: quarantine}]
                  sinks:
                  - {table_name: bad, is_quarantine: true, mode: APPEND, metadata: {comment: Rejects}}
                  - {table_name: good, mode: append}
                  - {table_name: copy, expect: {own: id < 9}}
                """)
            .node("a")
            .sinks();

    assertThat(sinks).hasSize(2);
    assertThat(sinks.get(0).spec().quarantine().orElseThrow().path())
        .isEqualTo(project.table("bad").toString());
    assertThat(sinks.get(0).spec().quarantine().orElseThrow().comment()).contains("Rejects");
    assertThat(sinks.get(1).spec().expectations().get(0).action())
        .isEqualTo(Expectation.Action.DROP);
  }

  @Test
  void placeholdersAndSemicolonsInStringsAndCommentsAreText() {
    SqlStep step =
        (SqlStep)
            project
                .withNodes(
                    """
                    - name: a
                      source: {table_name: s}
                      transformer:
                        nodes:
                        - expr: |
                            SELECT 1; -- it's {nodes.x};
                            SELECT 'a\\'{df};', r'\\', "{df}", `{df}` /* /* ; */ {x} */ FROM {df}; -- end
                    """)
                .node("a")
                .steps()
                .get(0);

    assertThat(step.inputs()).containsExactly(new Step.Previous());
    assertThat(step.statements())
        .containsExactly(
            "SELECT 1",
            " -- it's {nodes.x};\n"
                + "SELECT 'a\\'{df};', r'\\', \"{df}\", `{df}` /* /* ; */ {x} */ FROM  `{df}`");
  }

  @Test
  void commandLineBeatsInnerBeatsOuterBeatsEnvironment() {
    PipelineSpec pipeline =
        project.load(
            """
            name: p
            variables: {a: outer, b: outer, c: outer, pick: c, rules: [{name: r, expr: "${vars.b}"}]}
            nodes:
            - name: n
              variables: {a: inner, B: inner}
              source: {table_name: s}
              expectations: ${vars.rules}
              sinks:
              - path: /${vars.A}/${var.b}/${vars.${vars.pick}}/${vars.d}/$${vars.e}
            """,
            Map.of("a", "given${"),
            Map.of("C", "environment", "D", "environment"));

    SinkSpec sink = pipeline.node("n").sinks().get(0).spec();
    assertThat(sink.target().path()).isEqualTo("/given${/inner/outer/environment/${vars.e}");
    assertThat(sink.expectations().get(0).sql()).isEqualTo("inner");
  }

  @Test
  void anchorsAndMergeKeysReuseValues() {
    PipelineSpec pipeline =
        project.withNodes(
            """
            - {name: a, source: &csv {path: a.csv, format: csv}}
            - {name: b, source: {<<: *csv, path: b.csv}}
            """);

    assertThat(stored(pipeline, "b").path()).endsWith("/b.csv");
    assertThat(stored(pipeline, "b").format()).isEqualTo("csv");
  }

  @Test
  void relativeSourceFromTheCommandLineIsFoundWhereItExists() {
    String yaml = "{name: p, nodes: [{name: a, source: {path: '${vars.d}/*.csv', format: csv}}]}";
    project.write("../typed/x.csv", "id");
    project.write("own/x.csv", "id");
    project.write("../both/x.csv", "id");
    project.write("both/x.csv", "id");

    assertThat(stored(project.load(yaml, Map.of("d", "typed"), Map.of()), "a").path())
        .isEqualTo(project.folder().getParent() + "/typed/*.csv");
    assertThat(stored(project.load(yaml, Map.of("d", "own"), Map.of()), "a").path())
        .isEqualTo(project.folder() + "/own/*.csv");
    assertThatThrownBy(() -> project.load(yaml, Map.of("d", "both"), Map.of()))
        .hasMessageContaining("Give --var an absolute path");
  }

  private NodeSink firstSink(String nodes) {
    return project.withNodes(nodes).nodes().get(0).sinks().get(0);
  }

  private static FileSource stored(PipelineSpec pipeline, String node) {
    return (FileSource) pipeline.node(node).sources().get(0).origin();
  }
}
