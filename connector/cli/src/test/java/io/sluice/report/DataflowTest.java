package io.sluice.report;

import static org.assertj.core.api.Assertions.assertThat;

import io.sluice.pipeline.PipelineSpec;
import io.sluice.testing.TestPipeline;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class DataflowTest {
  private TestPipeline project;

  @BeforeEach
  void createProject(@TempDir Path folder) {
    project = new TestPipeline(folder.resolve("project"));
  }

  @Test
  void lineageHasSourcesViewsTablesQuarantinesAndWriters() {
    PipelineSpec pipeline =
        project.withNodes(
            """
            - name: east
              source: {table_name: outside}
              expectations: [{name: positive, expr: qty > 0, action: quarantine}]
              sinks: [{table_name: orders, shared: {writer_id: e}}]
            - name: west
              source: {table_name: outside, as_stream: true}
              sinks: [{table_name: orders, shared: {writer_id: w}}]
            - {name: own, source: {node_name: east}, sinks: [{pipeline_view_name: mine}]}
            - {name: both, transformer: {nodes: [{expr: "SELECT * FROM orders, live.mine"}]}}
            - name: split
              source: {node_name: both}
              expectations: [{name: positive, expr: qty > 0, action: quarantine}]
              sinks: [{table_name: good}, {table_name: bad, is_quarantine: true}]
            - {name: last, depends_on: [split], source: {table_name: outside}}
            """);

    assertThat(arrows(Dataflow.of(pipeline, pipeline.byName().keySet())))
        .containsExactlyInAnyOrder(
            "outside (source) -reads-> east (batch)",
            "east (batch) -writes overwrite as e-> orders (shared table)",
            "east (batch) -rejects as e-> orders_quarantine (quarantine)",
            "outside (source) -reads-> west (stream)",
            "west (stream) -writes append as w-> orders (shared table)",
            "orders (shared table) -reads rows of e-> own (batch)",
            "own (batch) -writes-> live.mine (view)",
            "orders (shared table) -reads-> both (batch)",
            "live.mine (view) -reads-> both (batch)",
            "both (batch) -reads-> split (batch)",
            "split (batch) -writes overwrite-> good (table)",
            "split (batch) -rejects-> bad (quarantine)",
            "outside (source) -reads-> last (batch)",
            "split (batch) -precedes-> last (batch)");
    assertThat(arrows(Dataflow.of(pipeline, Set.of("split"))))
        .hasSize(3)
        .contains("both (unselected node) -reads-> split (batch)");
  }

  @Test
  void nodeWithTheNameOfAnotherNodesTableIsNotThatTable() {
    PipelineSpec pipeline =
        project.withNodes(
            """
            - {name: a, source: {table_name: outside}, sinks: [{table_name: b}]}
            - {name: b, source: {table_name: b}, sinks: [{table_name: c}]}
            - {name: of_table, source: {table_name: b}}
            - {name: of_node, source: {node_name: b}}
            """);

    assertThat(arrows(Dataflow.of(pipeline, pipeline.byName().keySet())))
        .filteredOn(arrow -> arrow.contains("-reads->") || arrow.contains("-precedes->"))
        .containsExactlyInAnyOrder(
            "outside (source) -reads-> a (batch)",
            "b (table) -reads-> b (batch)",
            "b (table) -reads-> of_table (batch)",
            "c (table) -reads-> of_node (batch)");
  }

  @Test
  void passwordOfASourceIsInNoFormat() {
    PipelineSpec pipeline =
        project.withNodes(
            "- {name: a, source: {path: 'remote://me:hunter2@lake/in', format: csv}}");
    Dataflow flow = Dataflow.of(pipeline, Set.of("a"));

    assertThat(List.of(Diagrams.mermaid(flow), Diagrams.dot(flow), Diagrams.json(flow).toString()))
        .allSatisfy(text -> assertThat(text).contains("lake/in").doesNotContain("hunter2"));
  }

  @Test
  void namesAreNeverSyntax() {
    String name = "a\"] <b>&amp; \\N `x` #1;\nend_of_it";
    Dataflow flow =
        new Dataflow(
            "\"}",
            List.of(new Dataflow.Vertex("v1", Dataflow.Kind.NODE, name, "batch")),
            List.of(
                new Dataflow.Edge(
                    "v1", "v1", Dataflow.Link.WRITES, Optional.empty(), Optional.of("|\""))));

    assertThat(Diagrams.mermaid(flow))
        .isEqualTo(
            """
            flowchart LR
              v1("a#34;#93; #60;b#62;#38;amp#59; #92;N #96;x#96; #35;1#59;#92;nend_of_it<br>batch")
              v1 -->|"as #124;#34;"| v1\
            """);
    assertThat(Diagrams.dot(flow))
        .isEqualTo(
            """
            digraph "\\"}" {
              rankdir=LR;
              v1 [label="a\\"] <b>&amp;amp; \\\\N `x` #1;\\\\nend_of_it\\nbatch", shape=box, style=rounded];
              v1 -> v1 [label="as |\\""];
            }\
            """);
    assertThat(Diagrams.json(flow).at("/vertices/0/name").asText()).isEqualTo(name);
  }

  private static List<String> arrows(Dataflow flow) {
    Map<String, Dataflow.Vertex> vertices = flow.byId();
    return flow.edges().stream()
        .map(
            edge ->
                "%s -%s-> %s"
                    .formatted(
                        described(vertices.get(edge.from())),
                        (edge.link().key() + " " + edge.label()).strip(),
                        described(vertices.get(edge.to()))))
        .toList();
  }

  private static String described(Dataflow.Vertex vertex) {
    return vertex.name() + " (" + vertex.detail() + ")";
  }
}
