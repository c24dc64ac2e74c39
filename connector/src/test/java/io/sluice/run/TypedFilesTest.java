package io.sluice.run;

import java.nio.charset.StandardCharsets;
import org.junit.jupiter.params.provider.ValueSource;
import org.junit.jupiter.params.ParameterizedTest;
import java.io.IOException;
import org.junit.jupiter.api.Test;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.api.BeforeEach;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static io.sluice.run.FileProject.text;
import static io.sluice.testing.TestSpark.values;

/** Formats whose files have types or a structure of their own. */
class TypedFilesTest {
  private FileProject project;

  @BeforeEach
  void createProject(@TempDir Path directory) {
    project = new FileProject(directory.resolve("a [project], {2}"));
  }

  @ParameterizedTest
  @ValueSource(strings = {"orc", "avro"})
  void declaredTypeChangesNoValue(String format) {
    write(format, "id, price, day", "(3000000000, 1.25, TIMESTAMP '2024-01-01 10:00:00')");
    String source = "path: in, format: %s, schema: '%%s'".formatted(format);

    for (String column : List.of("id INT", "price DECIMAL(3, 1)", "day DATE")) {
      assertThatThrownBy(() -> project.read(source.formatted(column)).collect())
          .rootCause()
          .hasMessageContainingAll("that is no " + column.split("[ (]", -1)[1], "rescuedDataColumn");
    }
    assertThat(text(project.read(source.formatted("ID BIGINT, other INT"))))
        .containsExactly("3000000000|null");
    assertThat(text(project.read(source.formatted("price DECIMAL(9, 3)")))).containsExactly("1.250");
  }

  @Test
  void filesOfDifferentTypesKeepTheirValues() {
    write("parquet", "price, box", "(1.5, named_struct('tags', map('k', 1)))");
    write("parquet", "price, box", "(123.456, named_struct('n', 2))");

    assertThat(text(project.read("path: in, format: parquet").selectExpr("price", "box.tags.k", "box.n")))
        .containsExactlyInAnyOrder("1.500|1|null", "123.456|null|2");
  }

  @Test
  void bytesAndTextStandForOneAnother() {
    write("parquet", "name, code", "(binary('Zoë'), 'abcd'), (X'FF', NULL)");

    assertThat(
            text(
                project
                    .read("path: in, format: parquet, as_stream: true, schema: 'name STRING, code BINARY'")
                    .selectExpr("name", "string(code)", "get_json_object(_rescued_data, '$.name')")))
        .containsExactlyInAnyOrder("Zoë|abcd|null", "null|null|/w==");
  }

  @Test
  void jsonFillsMapsAndHasAnOffsetRescued() {
    project.write("in/a", "{\"tags\": {\"k\": 1}, \"at\": \"2024-01-01T01:00:00+02:00\"}");

    assertThat(
            text(
                project
                    .read("path: in, format: json, as_stream: true, schema: 'tags MAP<STRING, INT>, at TIMESTAMP_NTZ'")
                    .selectExpr("tags.k", "at", "_rescued_data")))
        .containsExactly("1|null|{\"at\":\"2024-01-01T01:00:00+02:00\",\"@a\"}");
  }

  @Test
  void xmlIsReadInTheEncodingThatItStates() throws IOException {
    String rows = "<all><row><name>Zoë</name></row></all>";
    project
        .write("in/[1]*.xml", "\uFEFF" + rows)
        .write("in/2.xml", rows.getBytes(StandardCharsets.UTF_16))
        .write("in/3.xml", ("<?xml version='1.0' encoding='ISO-8859-1'?>" + rows).getBytes(StandardCharsets.ISO_8859_1))
        .write("in/4.xml", "<all/>");

    assertThat(text(project.read("path: in, format: xml, reader_kwargs: {rowTag: row}")))
        .containsExactly("Zoë", "Zoë", "Zoë");
  }

  @Test
  void xmlWithoutAReadableRowIsNotPassedOver() {
    String source = "path: in, format: xml, as_stream: true, schema: n INT, reader_kwargs: {rowTag: row}";
    project.write("in/a", "<all><row><n>1");
    assertThat(text(project.read(source)))
        .containsExactly("null|{\"_corrupt_record\":\"<all><row><n>1\",\"@a\"}");

    project.write("in/a", "<all xmlns:x='u'><x:Row><n>1</n></x:Row></all>");
    assertThatThrownBy(() -> project.read(source).collect())
        .rootCause()
        .hasMessageContainingAll("in/a", "'x:Row'", "rowTag is 'row'");
  }

  private void write(String format, String columns, String rows) {
    values(columns, rows).coalesce(1).write().mode("append").format(format).save(project.folder.resolve("in").toString());
  }
}
