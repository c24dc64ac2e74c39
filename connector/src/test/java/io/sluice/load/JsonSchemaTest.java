package io.sluice.load;

import com.fasterxml.jackson.databind.JsonNode;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.List;
import java.io.IOException;
import java.nio.file.Files;
import org.junit.jupiter.api.Test;
import com.fasterxml.jackson.databind.ObjectMapper;
import static org.assertj.core.api.Assertions.assertThat;
/** The JSON Schema is generated from the code. {@code -Ddocs.update} writes it anew. */
class JsonSchemaTest {
  private static final String NAME = "pipeline.schema.json";

  @Test
  void docsAndJarHaveTheSchemaOfTheDeclarations() throws IOException {
    String expected = JsonSchemaWriter.text();
    for (Path copy : List.of(Path.of("../docs", NAME), Path.of("src/main/resources/io/sluice", NAME))) {
      if (System.getProperty("docs.update") != null) {
        Files.writeString(copy, expected);
      }
      assertThat(copy).content(StandardCharsets.UTF_8).isEqualToNormalizingNewlines(expected);
    }
  }

  @Test
  void everyReferenceHasItsDefinition() throws IOException {
    JsonNode schema = new ObjectMapper().readTree(JsonSchemaWriter.text());

    assertThat(schema.findValuesAsText("$ref"))
        .isNotEmpty()
        .allSatisfy(target -> assertThat(schema.at(target.substring(1)).isObject()).as(target).isTrue());
  }

  @Test
  void keysThatOnlySomeSourcesAndTestsTakeAreDeclared() {
    assertThat(EndpointKeys.SOURCE.names()).containsAll(FileSourceParser.KEYS).containsAll(ExternalSourceParser.KEYS);
    DataTestQueries.FIELDS.values().forEach(keys -> assertThat(NodeKeys.TEST.names()).containsAll(keys));
  }
}
