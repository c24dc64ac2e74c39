package io.sluice.run.source;

import static io.sluice.run.source.FileProject.text;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** JSON files as people save them, read as a batch. */
class SavedJsonTest {
  private FileProject project;

  @BeforeEach
  void createProject(@TempDir Path directory) {
    project = new FileProject(directory);
  }

  @ParameterizedTest
  @ValueSource(strings = {"json", "jsonl"})
  void jsonIsAnArrayOrLinesInAnyEncoding(String format) throws IOException {
    String record = "{\"id\": 12345678901234567890, \"o\": {\"name\": \"Zoë\"}}";
    project
        .write("in/array", "\uFEFF[\r\n" + record + ",\r\n" + record + "\r\n]")
        .write("in/one-line", "[" + record + "]")
        .write("in/lines", (record + "\n\n" + record).getBytes(StandardCharsets.UTF_16))
        .write(
            "in/pretty",
            (record + record).replace("{", "{\n").getBytes(Charset.forName("X-UTF-32LE-BOM")));

    assertThat(text(project.read("path: in, format: " + format)))
        .hasSize(7)
        .containsOnly("12345678901234567890|[Zoë]");
    assertThat(project.notices)
        .anyMatch(notice -> notice.contains(format.equals("json") ? "value a line" : "JSON array"));
  }

  @Test
  void jsonThatDoesNotFitIsRescuedByItsPath() {
    project.write(
        "in/a",
        "{\"id\": 1.5, \"o\": {\"n\": [1, \"x\"], \"new\": {\"a\": 1.10}}, \"_rest\": 1}\n"
            + "{\"id\": 2, \"ID\": 3, \"o\": 4}\n"
            + "{\"id\": 5, \"o\n");
    project.write("in/b", "[{\"id\": \"6\"},\n{\"id\" 7}, {\"id\": 8}]");
    String source = "path: in, format: json, schema: 'id INT, o STRUCT<n: ARRAY<INT>>'";

    assertThat(
            text(
                project
                    .read(source + ", reader_kwargs: {rescuedDataColumn: _rest}")
                    .selectExpr("id", "to_json(o)", "_rest")))
        .containsExactlyInAnyOrder(
            "null|{\"n\":[1,null]}|{\"id\":1.5,\"o.n[1]\":\"x\",\"o.new\":{\"a\":1.10},\"_rest\":1,\"@a\"}",
            "2|null|{\"ID\":3,\"o\":4,\"@a\"}",
            "null|null|{\"_corrupt_record\":\"{\\\"id\\\": 5, \\\"o\",\"@a\"}",
            "6|null|null",
            "null|null|{\"_corrupt_record\":\",\\n{\\\"id\\\" 7}, {\\\"id\\\": 8}]\",\"@b\"}");
    assertThatThrownBy(() -> project.read("path: in/b, format: json").collect())
        .rootCause()
        .hasMessageContainingAll("in/b", "line 2", "not valid JSON");
  }
}
