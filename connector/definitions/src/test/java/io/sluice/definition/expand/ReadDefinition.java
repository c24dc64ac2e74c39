package io.sluice.definition.expand;

import static org.assertj.core.api.Assertions.assertThat;

import io.sluice.definition.Definition;
import io.sluice.definition.LoadRequest;
import io.sluice.definition.yaml.Problems;
import io.sluice.definition.yaml.Yaml;
import io.sluice.frontend.PipelineLoader;
import io.sluice.testing.TestPipeline;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;

/** What the front end makes of a folder, with its tree as one line of text. */
record ReadDefinition(Optional<Definition> definition, Problems problems) {
  static ReadDefinition of(LoadRequest request) {
    Problems problems = new Problems();
    return new ReadDefinition(PipelineLoader.read(request, Map.of(), problems), problems);
  }

  static ReadDefinition of(
      TestPipeline project,
      String yaml,
      Map<String, String> variables,
      Map<String, String> environment) {
    project.write("pipeline.yaml", yaml);
    return of(
        project.request(
            variables, environment, LoadRequest.Selection.NONE, LoadRequest.SecretSources.NONE));
  }

  static ReadDefinition of(TestPipeline project, String yaml) {
    return of(project, yaml, Map.of(), Map.of());
  }

  List<String> errors() {
    return problems.toException().problems().stream().map(Object::toString).toList();
  }

  String error() {
    assertThat(errors()).hasSize(1);
    return errors().get(0);
  }

  String tree() {
    assertThat(errors()).isEmpty();
    return show(definition.orElseThrow().pipeline());
  }

  private static String show(Yaml value) {
    if (value instanceof Yaml.Mapping map) {
      return map.entries().stream()
          .map(entry -> entry.key() + ": " + show(entry.value()))
          .collect(Collectors.joining(", ", "{", "}"));
    }
    if (value instanceof Yaml.Sequence list) {
      return list.items().stream()
          .map(ReadDefinition::show)
          .collect(Collectors.joining(", ", "[", "]"));
    }
    return value instanceof Yaml.Text text ? text.text() : value.getClass().getSimpleName();
  }
}
