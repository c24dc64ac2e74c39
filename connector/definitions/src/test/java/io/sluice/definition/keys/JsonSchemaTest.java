package io.sluice.definition.keys;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.networknt.schema.InputFormat;
import com.networknt.schema.Schema;
import com.networknt.schema.SchemaLocation;
import com.networknt.schema.SchemaRegistry;
import com.networknt.schema.SpecificationVersion;
import io.sluice.definition.source.ExternalSourceParser;
import io.sluice.definition.source.FileSourceParser;
import io.sluice.error.DefinitionException;
import io.sluice.testing.TestPipeline;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The JSON Schema is generated from the code. {@code -Ddocs.update} writes it anew. */
class JsonSchemaTest {
  private static final Path RESOURCES = Path.of("definitions/src/main/resources/io/sluice");
  private static final String TEXT = JsonSchemaWriter.text();
  private static final SchemaRegistry REGISTRY =
      SchemaRegistry.withDefaultDialect(SpecificationVersion.DRAFT_7);
  private static final Schema SCHEMA = REGISTRY.getSchema(TEXT, InputFormat.JSON);

  @Test
  void theJarHasTheSchemaOfTheDeclarations() throws IOException {
    Path file = RESOURCES.resolve("pipeline.schema.json");
    if (System.getProperty("docs.update") != null) {
      Files.writeString(file, TEXT);
    }

    assertThat(file)
        .content(UTF_8)
        .as("Run this test with -Ddocs.update")
        .isEqualToNormalizingNewlines(TEXT);
  }

  @Test
  void itIsAValidSchemaWhoseReferencesAllResolve() throws IOException {
    JsonNode schema = new ObjectMapper().readTree(TEXT);
    // The validator's jar has the draft's own schema.
    Schema draft = REGISTRY.getSchema(SchemaLocation.of("classpath:draft-07/schema"));

    assertThat(draft.validate(schema)).isEmpty();
    assertThat(schema.findValuesAsText("$ref"))
        .isNotEmpty()
        .allMatch(target -> schema.at(target.substring(1)).isObject());
  }

  @Test
  void keysThatOnlySomeSourcesAndTestsTakeAreDeclared() {
    assertThat(EndpointKeys.SOURCE.names())
        .containsAll(FileSourceParser.KEYS)
        .containsAll(ExternalSourceParser.KEYS);
    NodeKeys.TEST_FIELDS
        .values()
        .forEach(keys -> assertThat(NodeKeys.TEST.names()).containsAll(keys));
  }

  @Test
  void theStarterAndEveryNativeExampleAreValid() throws IOException {
    List<Path> files;
    try (Stream<Path> all =
        Stream.concat(
            Files.walk(Path.of("cli/src/main/resources")), Files.walk(Path.of("../examples")))) {
      files = all.filter(file -> file.endsWith("pipeline.yaml")).toList();
    }

    assertThat(files)
        .hasSizeGreaterThanOrEqualTo(7)
        .allSatisfy(
            file ->
                assertThat(SCHEMA.validate(Files.readString(file), InputFormat.YAML)).isEmpty());
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "sinks: [{table_name: t, mode: APPEND, shared: true}]",
        "sinks: [{table_name: t, shared: {writer_id: east}, metadata: {properties: {a.b: 1}}}]",
        "sinks: [{table_name: t, shared.writer_id: east, expect_or_drop.positive: id > 0}]",
        "sinks: [{table_name: t, expect_or_quarantine: {known: id > 0}, quarantine: {table_name:"
            + " bad}}]",
        "sinks: [{table_name: t, merge_cdc_options: {primary_keys: id, order_by: [at], scd_type:"
            + " 2}}]",
        "sinks: [{path: out, format: csv, writer_kwargs: {header: true}, writer_methods: [{name:"
            + " partitionBy, args: [id]}]}]",
        "sinks: [{table_name: t, metadata: {columns: [{name: id, comment: Key}]}}]",
        "sinks: [{table_name: t, schema: {columns: [{name: id, dtype: Int64, nullable: false}]}}]",
        "sinks: [{format: kafka, writer_kwargs: {kafka.bootstrap.servers: '127.0.0.1:1', topic:"
            + " t}}]",
        "variables: {how: append}, sinks: [{table_name: t, mode: '${vars.how}'}]",
        "expectations: [{name: n, expr: {expr: id > 0, type: SQL}, action: FAIL, tolerance: {rel:"
            + " 0.1}}]",
        "tests: [{name: n, type: uniqueness, columns: id}], dataframe_api: NATIVE"
      })
  void itTakesWhatTheLoaderTakes(String keys, @TempDir Path folder) throws IOException {
    new TestPipeline(folder).withNodes(node(keys));

    assertThat(errorsIn(folder)).isEmpty();
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "snks: []",
        "sinks: {table_name: t}",
        "sinks: [{table_name: t, mode: apend}]",
        "sinks: [{table_name: t, tabel_type: view}]",
        "sinks: [{table_name: t, shared: {writer: east}}]",
        "sinks: [{table_name: t, merge_cdc_options: {primary_keys: id, scd_type: 3}}]",
        "expectations: [{name: n, expr: id > 0, action: reject}]",
        "expectations: [{name: n}]",
        "transformer: {nodes: [{sql: SELECT 1}]}",
        "on_request: sometimes"
      })
  void itRefusesWhatTheLoaderRefuses(String keys, @TempDir Path folder) throws IOException {
    assertThatThrownBy(() -> new TestPipeline(folder).withNodes(node(keys)))
        .isInstanceOf(DefinitionException.class);

    assertThat(errorsIn(folder)).isNotEmpty();
  }

  private static String node(String keys) {
    return "- {name: a, source: {table_name: s}, %s}".formatted(keys);
  }

  private static List<?> errorsIn(Path folder) throws IOException {
    return SCHEMA.validate(Files.readString(folder.resolve("pipeline.yaml")), InputFormat.YAML);
  }
}
