package io.sluice.definition.expand;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.sluice.definition.LoadRequest;
import io.sluice.error.DefinitionException;
import io.sluice.error.Location;
import io.sluice.testing.TestPipeline;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.Optional;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.security.alias.CredentialProvider;
import org.apache.hadoop.security.alias.CredentialProviderFactory;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class SecretsTest {
  private static final Map<String, String> ENVIRONMENT =
      Map.of("SLUICE_SECRET_DB_PASS_WORD", "hunter 2&${x}");

  private TestPipeline project;

  @BeforeEach
  void createProject(@TempDir Path directory) {
    project = new TestPipeline(directory.resolve("project"));
  }

  @Test
  void secretsComeFromTheEnvironmentThenFilesThenProviders() throws IOException {
    project.write("keys/db/pass-word", "shadowed");
    // As Windows PowerShell saves it.
    Files.writeString(
        project.folder().resolve("keys/db/file"), "\uFEFFfrom file\r\n", StandardCharsets.UTF_16LE);
    project.write(
        "pipeline.yaml",
        """
        nodes: [{source: {reader_kwargs: {a: "${secret:db/pass-word}", b: "${secret:db/file}", c: "x${secret:db/store}"}}}]
        """);
    String store = "localjceks://file" + project.folder().resolve("store.jceks");
    Configuration hadoop = new Configuration();
    hadoop.set(CredentialProviderFactory.CREDENTIAL_PROVIDER_PATH, store);
    CredentialProvider provider = CredentialProviderFactory.getProviders(hadoop).get(0);
    provider.createCredentialEntry("db/store", "stored".toCharArray());
    provider.flush();

    ReadDefinition reading = withProvider(store);

    assertThat(reading.tree()).contains("{a: hunter 2&${x}, b: from file, c: xstored}");
    assertThat(
            reading
                .definition()
                .orElseThrow()
                .secrets()
                .hide("hunter+2%26%24%7Bx%7D from%20file stored shadowed"))
        .isEqualTo("*** *** *** shadowed");
    assertThat(withProvider("nothing://x").error())
        .contains("'db/store' cannot be read", "nothing://x");
  }

  @Test
  void missingOrMalformedSecretSaysHowToGiveIt() {
    assertThat(ReadDefinition.of(project, "a: ${secret:db/key}").error())
        .contains("yaml:1: ", "SLUICE_SECRET_DB_KEY", "--secrets");
    assertThat(ReadDefinition.of(project, "a: ${secret:../key}").error())
        .contains("not a secret's name");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "name: @",
        "comment: @",
        "tags: [@]",
        "root_path: @",
        "comment: !use @",
        "source: {path: @}",
        "source: {table_name: @}",
        "source: {reader_kwargs: {cloudFiles.sourceArchiveDir: @}}",
        "source: {filter: @}",
        "sinks: [{kafka.sasl.jaas.config: @}]",
        "source: {filter: \"a = r@\"}",
        "source: {sql: \"SELECT * FROM delta.`/lake/@`\"}",
        "source: {sql: \"SELECT 1 -- @\"}",
        "source: {reader_kwargs: {query: \"SELECT ${vars.indirect}\"}}",
        "source: {schema: {columns: [{name: @}]}}",
        "source: {renames: {a: @}}",
        "source: {reader_kwargs: {@: a}}",
        "source: {reader_methods: [{name: schema, args: [@]}]}",
        "expectations: [{expr: @}]",
        "sinks: [{path: @}]",
        "sinks: [{quarantine: {table_name: @}}]",
        "sinks: [{metadata: {properties: {a: @}}}]",
        "sinks: [{userMetadata: @}]",
        "sinks: [{writer_kwargs: {USERMETADATA: @}}]",
        "sinks: [{writer_methods: [{name: option, args: [userMetadata, @]}]}]",
        "sinks: [{writer_methods: [{name: options, kwargs: {delta.x: @}}]}]",
        "sinks: [{writer_methods: [{name: partitionBy, args: [a, @]}]}]",
        "sinks: [{shared.writer_id: @}]",
        "sinks: [{merge_cdc_options: {delete_where: @}}]",
        "transformer: {nodes: [{expr: @}]}, sinks: [{table_type: VIEW}]",
        "comment: '${{ vars.indirect if 1 else 0 }}'"
      })
  void secretIsRefusedWhereItWouldBeKept(String keys) {
    assertThat(inNode(keys).error())
        .contains("yaml:2: ", "a secret cannot be part of")
        .doesNotContain("hunter");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "sources: [{url: @}]",
        "source: {reader_methods: [{name: option, args: [password, @]}]}",
        "sinks: [{writer_kwargs: {kafka.sasl.jaas.config: \"password=@\"}}]",
        "sinks: [{fs.s3a.secret.key: @}]",
        "sinks: [{custom_writer: {func_kwargs: {token: @}}}]",
        "transformer: {nodes: [{expr: \"SELECT @\"}]}, sinks: [{table_name: t}]"
      })
  void secretIsTakenInOptionsAndSteps(String keys) {
    assertThat(inNode(keys).tree()).contains("a-hunter 2");
  }

  @Test
  void errorsAndNoticesHideSecrets() {
    ReadDefinition reading = inNode("source: {reader_kwargs: {a: @}}");
    reading.problems().notice(new Location("f", 1), "got hunter 2&${x}");

    assertThat(reading.problems().notices()).singleElement().hasToString("f:1: note: got ***");
    assertThatThrownBy(
            () ->
                project.load(
                    "{name: p, nodes: [{name: a, source: {path: a, format: csv, has_header:"
                        + " '${secret:db/pass-word}'}}]}",
                    Map.of(),
                    ENVIRONMENT))
        .hasMessageContaining("cannot be '***'")
        .hasMessageNotContaining("hunter");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "[@, x]",
        "[a, @]",
        "[a, \"F.col('x').alias('${secret:db/pass-word}')\"]",
        "[a, \"F.${secret:db/pass-word}(\"]"
      })
  void secretInAStepIsAValueButNoName(String arguments) {
    String yaml =
        "{name: p, nodes: [{name: a, source: {table_name: t}, transformer: {nodes: [{func_name:"
            + " withColumn, func_args: %s}]}}]}";

    assertThatThrownBy(
            () ->
                project.load(
                    yaml.formatted(arguments.replace("@", "'${secret:db/pass-word}'")),
                    Map.of(),
                    ENVIRONMENT))
        .isInstanceOf(DefinitionException.class)
        .hasMessageNotContaining("hunter");
    assertThat(
            project
                .load(
                    yaml.formatted("[a, \"F.hash('x', F.lit('${secret:db/pass-word}'))\"]"),
                    Map.of(),
                    ENVIRONMENT)
                .node("a")
                .steps())
        .hasSize(1);
  }

  private ReadDefinition inNode(String keys) {
    return ReadDefinition.of(
        project,
        "variables: {indirect: 'a-${secret:db/pass-word}'}\nnodes: [{%s}]"
            .formatted(keys.replace("@", "'${vars.indirect}'")),
        Map.of(),
        ENVIRONMENT);
  }

  private ReadDefinition withProvider(String store) {
    return ReadDefinition.of(
        project.request(
            Map.of(),
            ENVIRONMENT,
            LoadRequest.Selection.NONE,
            new LoadRequest.SecretSources(
                Optional.of(Path.of("project/keys")),
                Map.of("spark.hadoop.hadoop.security.credential.provider.path", store))));
  }
}
