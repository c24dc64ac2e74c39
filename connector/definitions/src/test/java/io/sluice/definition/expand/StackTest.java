package io.sluice.definition.expand;

import static org.assertj.core.api.Assertions.assertThat;

import io.sluice.definition.LoadRequest;
import io.sluice.testing.TestPipeline;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class StackTest {
  private static final String STACK =
      """
      name: shop
      settings: {dataframe_api: NATIVE, runtime_root: /run}
      variables: {zone: stack, size: small}
      resources:
        databricks_jobs: !use missing.yaml
        providers: {databricks: {token: "${vars.TOKEN}"}}
        pipelines:
          orders: !use resources/orders.yaml
          other: {name: "${vars.unset}"}
      environments:
        dev:
        prd:
          variables: {zone: prd, tier: gold}
          resources:
            pipelines:
              orders:
                orchestrator: {catalog: main}
                nodes: {0: {comment: "${vars.tier}", tags: [b]}}
      """;

  private TestPipeline project;

  @BeforeEach
  void createProject(@TempDir Path directory) {
    project = new TestPipeline(directory.resolve("project"));
    project.write("stack.yaml", STACK);
    project.write(
        "resources/orders.yaml",
        """
        name: ${vars.zone}-${vars.size}${vars.runtime_root}
        dependencies: ["${vars.wheel}"]
        orchestrator: {type: LAKEFLOW_DECLARATIVE_PIPELINE, catalog: dev, schema: "${vars.zone}", id: "${resources.x.id}"}
        nodes:
          - {name: a, tags: [a], transformer: {nodes: [{func_name: distinct}]}}
        """);
  }

  @Test
  void environmentChangesVariablesAndResources() {
    ReadDefinition dev = read("orders", "dev");
    ReadDefinition production = read("orders", "prd");

    String steps = "transformer: {nodes: [{func_name: distinct, dataframe_api: NATIVE}]}";
    assertThat(dev.tree())
        .isEqualTo("{name: stack-small/run, nodes: [{name: a, tags: [a], %s}]}", steps);
    assertThat(production.tree())
        .isEqualTo(
            "{name: prd-small/run, nodes: [{name: a, tags: [b], %s, comment: gold}]}", steps);
    assertThat(dev.definition().orElseThrow().catalog().orElseThrow().text()).isEqualTo("dev");
    assertThat(production.definition().orElseThrow().catalog().orElseThrow().text())
        .isEqualTo("main");
    assertThat(production.definition().orElseThrow().schema().orElseThrow().text())
        .isEqualTo("prd");
  }

  @Test
  void wrongOrMissingChoiceListsWhatThereIs() {
    assertThat(read(null, null).error()).contains("stack.yaml:8: ", "--pipeline: orders, other");
    assertThat(read("order", null).error()).contains("Did you mean 'orders'?");
    assertThat(read("orders", "prod").error()).contains("no environment 'prod'", "dev, prd");
    project.write("resources/orders.yaml", "{name: '${vars.tier}', nodes: []}");
    assertThat(read("orders", null).error()).contains("--env prd");
    assertThat(read("orders", "prd").error()).contains("stack.yaml:18: ", "no item '0'");
  }

  @Test
  void commandLineBeatsFilesWhichBeatTheStack() {
    project.write("variables.yaml", "size: found");
    project.write("variables.prd.yaml", "size: found-prd");
    project.write("one.yaml", "{size: one, zone: one}");
    project.write("two.yaml", "SIZE: two");
    LoadRequest.Selection files =
        new LoadRequest.Selection(
            Optional.of("orders"),
            Optional.of("prd"),
            List.of(Path.of("project/one.yaml"), Path.of("project/two.yaml")));

    assertThat(read("orders", "dev").tree()).startsWith("{name: stack-found/");
    assertThat(read("orders", "prd").tree()).startsWith("{name: prd-found-prd/");
    assertThat(readWith(files, Map.of()).tree()).startsWith("{name: one-two/");
    assertThat(readWith(files, Map.of("size", "typed", "wheel", "unused")).tree())
        .startsWith("{name: one-typed/");
  }

  @Test
  void pipelineFileTakesItsOwnNameAndAFileForItsEnvironment() {
    project.write("pipeline.yaml", "{name: p, comment: '${vars.a}', variables: {a: own}}");
    project.write("variables.dev.yaml", "a: dev");

    assertThat(read("p", "dev").tree()).isEqualTo("{name: p, comment: dev}");
    assertThat(read("q", null).error()).contains("only pipeline is 'p'");
    assertThat(read(null, "prd").error()).contains("variables.prd.yaml");
  }

  @Test
  void deploymentKeysGiveOneNoticeAndInheritedKeysGo() {
    ReadDefinition reading =
        ReadDefinition.of(
            project,
            """
            name: p
            dataframe_backend: polars
            dataframe_api: NATIVE
            orchestrator: {type: LAKEFLOW_JOB, catalog: "${vars.unset}"}
            imports: !use missing.yaml
            nodes:
              - ldp_template: x
                source: {dataframe_api: NATIVE, renames: {variables: a, dataframe_api: b}}
                expectations: [{dataframe_backend: PYSPARK, expr: {expr: a, dataframe_api: NATIVE}}]
                transformer: {nodes: [{func_name: a}, {func_name: b, dataframe_backend: PYSPARK}]}
                sinks:
                  - dataframe_api: NARWHALS
                    databricks_data_profiling_config: {id: "${resources.x.id}"}
                    metadata: {tags: {a: b}, columns: [{name: tags, tags: {a: b}}], properties: {tags: c}}
            """);

    assertThat(reading.tree())
        .isEqualTo(
            "{name: p, nodes: [{source: {renames: {variables: a, dataframe_api: b}}, expectations:"
                + " [{expr: {expr: a}}], transformer: {nodes: [{func_name: a}, {func_name: b,"
                + " dataframe_api: NATIVE}]}, sinks: [{metadata: {columns: [{name: tags}],"
                + " properties: {tags: c}}}]}]}");
    assertThat(reading.definition().orElseThrow().catalog()).isEmpty();
    assertThat(reading.problems().notices())
        .singleElement()
        .asString()
        .contains(
            "pipeline.yaml:2: ",
            "orchestrator, ldp_template",
            "column tags",
            "POLARS runs on Spark");
    assertThat(ReadDefinition.of(project, "nodes: [{sinks: [{dataframe_api: nativ}]}]").error())
        .contains("Did you mean 'NATIVE'?");
  }

  private ReadDefinition read(String pipeline, String environment) {
    return readWith(
        new LoadRequest.Selection(
            Optional.ofNullable(pipeline), Optional.ofNullable(environment), List.of()),
        Map.of());
  }

  private ReadDefinition readWith(LoadRequest.Selection selection, Map<String, String> variables) {
    return ReadDefinition.of(
        project.request(variables, Map.of(), selection, LoadRequest.SecretSources.NONE));
  }
}
