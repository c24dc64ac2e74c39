package io.sluice.definition.expand;

import static org.assertj.core.api.Assertions.assertThat;

import io.sluice.testing.TestPipeline;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class IncludesTest {
  private TestPipeline project;

  @BeforeEach
  void createProject(@TempDir Path directory) {
    project = new TestPipeline(directory.resolve("project"));
  }

  @Test
  void tagsUseSpliceAndUpdate() {
    project.write("parts/dev.yaml", "{b: updated, c: updated, sql: !use ../q.sql}");
    project.write("q.sql", "\uFEFFSELECT ${vars.env}\r\n");
    project.write("more.yaml", "[2, !extend last.yaml]");
    project.write("last.yaml", "[3]");
    project.write("all/b.yml", "b");
    project.write("all/a/z.yaml", "z");
    project.write("all/a-1.yaml", "a-1");
    project.write("all/notes.txt", "no");

    assertThat(
            ReadDefinition.of(
                    project,
                    """
                    a: own
                    b: own
                    <<: !update parts/${vars.env}.yaml
                    c: own
                    list: [1, !extend more.yaml, 4]
                    folder: !use all
                    frames: [{nodes.x}, {sources.y}, {df}, {other}]
                    variables: {env: dev}
                    """)
                .tree())
        .isEqualTo(
            "{a: own, b: updated, c: own, sql: SELECT dev\n"
                + ", list: [1, 2, 3, 4], folder: [z, a-1, b], frames: [{nodes.x}, {sources.y},"
                + " {df}, {other: Null}]}");
  }

  @Test
  void errorsNameTheIncludedFileAndComeByFileThenLine() {
    project.write("sql/q.sql", "SELECT 1,\n  ${vars.x}");
    project.write("nodes/a.yaml", "name: a\nexpr: !use ../sql/q.sql\nother: !use gone.yaml");

    assertThat(ReadDefinition.of(project, "nodes: !use nodes\n\n\nname: ${vars.y}").errors())
        .extracting(error -> error.split(": ", -1)[0])
        .containsExactly(
            "project/nodes/a.yaml:3", "project/pipeline.yaml:4", "project/sql/q.sql:2");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          a: !use loop.yaml | project/pipeline.yaml -> project/loop.yaml -> project/pipeline.yaml
          a: !extend loop.yaml | not an item of a list
          a: !update loop.yaml | not the value of
          a: [!extend map.yaml] | does not hold a list
          <<: !update list.yaml | does not hold a map
          a: !use [x] | takes one path
          a: !use empty | has no .yaml
          a: !include x | '!include' is unknown
          a: !!java.net.URL [x] | is unknown
          a: !use deep0.yaml | more than 32 files deep
          """)
  void badIncludeIsOneError(String line, String message) {
    project.write("loop.yaml", "b: !use ./pipeline.yaml");
    project.write("map.yaml", "b: 1");
    project.write("list.yaml", "[1]");
    project.write("empty/notes.txt", "");
    for (int level = 0; level < 40; level++) {
      project.write("deep%d.yaml".formatted(level), "!use deep%d.yaml".formatted(level + 1));
    }

    assertThat(ReadDefinition.of(project, line).error()).contains(message);
  }

  @Test
  void valuesThatRepeatWithoutBoundAreRefused() {
    StringBuilder aliases = new StringBuilder("a0: &a0 [x, x]\n");
    StringBuilder variables = new StringBuilder("name: ${vars.v40}\nvariables:\n  v0: xxxxxxxx\n");
    for (int level = 1; level <= 40; level++) {
      aliases.append("a%d: &a%d [*a%d, *a%d]\n".formatted(level, level, level - 1, level - 1));
      variables.append("  v%d: ${vars.v%d}${vars.v%d}\n".formatted(level, level - 1, level - 1));
    }

    assertThat(ReadDefinition.of(project, aliases.toString()).error()).contains("too large");
    assertThat(ReadDefinition.of(project, variables.toString()).error()).contains("too large");
    assertThat(
            ReadDefinition.of(project, "{a: '${vars.a}', variables: {a: ['${vars.a}']}}").error())
        .contains("too deeply");
  }

  @Test
  void filesAsEditorsSaveThem() throws IOException {
    String yaml = "on: no\nname: 007\nsql: |\n  a\n  \tb\n";
    String tree = "{on: no, name: 007, sql: a\n\tb\n}";

    assertThat(ReadDefinition.of(project, "\uFEFF" + yaml.replace("\n", "\r\n")).tree())
        .isEqualTo(tree);
    Files.writeString(
        project.folder().resolve("wide.yaml"), "\uFEFF" + yaml, StandardCharsets.UTF_16LE);
    assertThat(ReadDefinition.of(project, "!use wide.yaml").tree()).isEqualTo(tree);
    Files.writeString(project.folder().resolve("latin.yaml"), "a: é", StandardCharsets.ISO_8859_1);
    assertThat(ReadDefinition.of(project, "!use latin.yaml").error())
        .contains("latin.yaml", "UTF-8");
    assertThat(ReadDefinition.of(project, "a:\n\tb: 1").error()).contains("yaml:2: ", "a tab");
    assertThat(ReadDefinition.of(project, "a:\n  b: 1\n\tc: 2").error())
        .contains("yaml:3: ", "a tab");
    assertThat(ReadDefinition.of(project, "a: 1\nb:\u00A0c\nd: 2").error())
        .contains("yaml:2: ", "no-break space");
    assertThat(ReadDefinition.of(project, "```yaml\na: 1\n```").error())
        .contains("yaml:1: ", "Markdown");
    assertThat(ReadDefinition.of(project, "a: 1\nb: \"\\UFFFFFFFF\"").error())
        .contains("yaml:2: ", "names no character");
    assertThat(ReadDefinition.of(project, "a: 1\nb: \001").error()).contains("yaml:2: ", "U+0001");
    assertThat(ReadDefinition.of(project, "on: 1\n'on': 2").error())
        .contains("yaml:2: ", "already set on line 1");
  }
}
