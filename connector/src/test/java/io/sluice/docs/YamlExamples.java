package io.sluice.docs;

import static org.assertj.core.api.Assertions.assertThat;

import io.sluice.definition.Extensions;
import io.sluice.definition.LoadRequest;
import io.sluice.definition.fixture.FixtureLoader;
import io.sluice.docs.Page.Block;
import io.sluice.frontend.PipelineLoader;
import io.sluice.testing.TestPipeline;
import java.io.File;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Map;
import java.util.Optional;
import org.apache.commons.io.FileUtils;

/**
 * Loads a definition as the runner does, beside the files of {@code src/test/resources/docs}. Its
 * first key says what it is a part of.
 */
record YamlExamples(Path folder, ClassLoader classes) {
  private static final String NODE = "name: p\nnodes:\n- name: node\n";
  private static final String SINK = "  sinks: [{table_name: sink}]\n";

  /** The variables that examples use. Every secret has a value too. */
  private static final Map<String, String> ENVIRONMENT = Map.of("region", "eu", "env", "prd");

  void load(Block block) throws IOException {
    FileUtils.copyDirectory(new File("src/test/resources/docs"), folder.toFile());
    String text = block.text();
    String key = text.replaceAll("(?m)^#.*\\R", "").split(":", 2)[0];
    if (key.equals("fixtures") || (key.equals("- name") && block.has("^  given:"))) {
      write("tests/example.yaml", key.equals("fixtures") ? text : "fixtures:\n" + text);
      LoadRequest request = request("tested.yaml");
      assertThat(
              FixtureLoader.load(PipelineLoader.load(request, Map.of()), request, Optional.empty())
                  .fixtures())
          .isNotEmpty();
    } else if (key.equals("python")) {
      FileUtils.copyDirectory(
          Page.REPOSITORY.resolve("examples/plumber").toFile(), folder.toFile());
      write("sluice.yaml", text);
      assertThat(PipelineLoader.load(request(""), Map.of()).nodes()).isNotEmpty();
    } else {
      load("pipeline.yaml", asPipeline(key, text));
    }
  }

  void load(String file, String definition) {
    write(file, definition);
    assertThat(PipelineLoader.load(request(file), Map.of()).nodes()).isNotEmpty();
  }

  private static String asPipeline(String key, String text) {
    return switch (key) {
      case "name" -> text;
      case "" -> text + NODE + "  source: {table_name: orders}\n";
      case "nodes" -> "name: p\n" + text;
      case "- name" -> "name: p\nnodes:\n" + text;
      case "source" -> NODE + text.indent(2) + SINK;
      case "sinks" -> NODE + "  source: {table_name: orders}\n" + text.indent(2);
      case "transformer" ->
          NODE
              + "  sources: [{table_name: orders}, {name: products, table_name: products}]\n"
              + text.indent(2)
              + SINK;
      default ->
          throw new AssertionError(
              "Begin the YAML with name, nodes, - name, source, sinks, transformer, fixtures or"
                  + " python,"
                  + " or teach YamlExamples where '%s' belongs.".formatted(key));
    };
  }

  private void write(String file, String text) {
    new TestPipeline(folder).write(file, text);
  }

  private LoadRequest request(String file) {
    return new LoadRequest(
        folder.resolve(file),
        Optional.empty(),
        Map.of(),
        ENVIRONMENT,
        folder,
        LoadRequest.Selection.NONE,
        new LoadRequest.SecretSources(Optional.empty(), Map.of(), name -> Optional.of("hunter2")),
        new Extensions(classes, Map.of()));
  }
}
