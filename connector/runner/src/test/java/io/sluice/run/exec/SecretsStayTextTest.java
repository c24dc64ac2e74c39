package io.sluice.run.exec;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.sluice.definition.LoadRequest;
import io.sluice.frontend.PipelineLoader;
import io.sluice.pipeline.JdbcSource;
import io.sluice.pipeline.KafkaSource;
import io.sluice.pipeline.NodeSpec;
import io.sluice.pipeline.PipelineSpec;
import io.sluice.pipeline.Secrets;
import io.sluice.pipeline.SqlStep;
import io.sluice.run.RunOptions;
import io.sluice.run.RunResult;
import io.sluice.run.command.PipelineRunner;
import io.sluice.testing.TestPipeline;
import io.sluice.testing.TestPlumber;
import io.sluice.testing.TestSpark;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collections;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.commons.codec.digest.DigestUtils;
import org.apache.kafka.common.config.types.Password;
import org.apache.kafka.common.security.JaasContext;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Secrets full of syntax arrive as they are, and are left nowhere. */
class SecretsStayTextTest {
  private static final String SECRET =
      "zebra7') OR ('1'='1 \"`${spark.master}`\\ ../{df}; --\nokapi9 /* %s $1 end\\";
  private static final Map<String, String> ENVIRONMENT = Map.of("SLUICE_SECRET_VAULT_KEY", SECRET);

  private TestPipeline project;

  @BeforeEach
  void createProject(@TempDir Path directory) {
    project = new TestPipeline(directory.resolve("project"));
  }

  @Test
  void inEveryKindOfStepAndInNoFileOrError() throws IOException {
    String hash = DigestUtils.md5Hex(SECRET);
    PipelineSpec pipeline =
        project.load(
            """
            name: p
            variables: {key: "${secret:vault/key}"}
            nodes:
              - name: hashes
                dataframe_api: NATIVE
                source:
                  data: [{id: 1, hash: HASH, filled: null}, {id: 2, hash: other, filled: x}]
                  filter: hash = md5('${vars.key}')
                transformer:
                  nodes:
                    - expr: SELECT filled, md5('${vars.key}') AS a, md5("${{ vars.key }}") AS b FROM {df}
                    - {func_name: withColumn, func_args: [c, "F.md5(F.lit('${vars.key}'))"]}
                    - {func_name: withColumn, func_args: [d, "F.expr(\\"md5('${vars.key}')\\")"]}
                    - {func_name: fillna, func_args: ["${vars.key}"]}
                    - {func_name: selectExpr, func_args: [a, b, c, d, md5(filled) AS e, "md5('${vars.key}') AS f"]}
                sinks: [{table_name: hashes}]
              - name: bad_cast
                transformer: {nodes: [{expr: "SELECT CAST('${vars.key}' AS INT) AS n"}]}
                sinks: [{table_name: casts}]
              - name: unnamed
                transformer: {nodes: [{expr: "SELECT length('${vars.key}')"}]}
                sinks: [{table_name: names}]
            """
                .replace("HASH", hash),
            Map.of(),
            ENVIRONMENT);

    RunResult result =
        new PipelineRunner(TestSpark.session().newSession(), pipeline).run(RunOptions.defaults());

    assertThat(
            TestSpark.session()
                .read()
                .format("delta")
                .load(project.table("hashes").toString())
                .collectAsList())
        .extracting(row -> row.mkString(" "))
        .containsExactly(String.join(" ", Collections.nCopies(6, hash)));
    assertThat(result.toString())
        .contains("CAST_INVALID_INPUT", "holds a secret")
        .doesNotContain("zebra", "okapi");
    String events =
        TestSpark.session()
            .read()
            .format("delta")
            .load(pipeline.root().eventLog().toString())
            .collectAsList()
            .toString();
    assertThat(events).contains("CAST_INVALID_INPUT").doesNotContain("zebra", "okapi");
    try (Stream<Path> files = Files.walk(project.folder())) {
      for (Path file : files.filter(Files::isRegularFile).toList()) {
        assertThat(file + Files.readString(file, StandardCharsets.ISO_8859_1))
            .doesNotContain("zebra", "okapi");
      }
    }
  }

  @Test
  void inPlumbersSqlWhichIsRewrittenFirst() {
    TestPlumber plumber = TestPlumber.in(project.folder());
    plumber.actions(
        """
        - {name: a, type: load, target: v_a, source: {type: sql, sql: "SELECT 1 AS id"}}
        - {name: b, type: load, target: v_b, source: {type: sql, sql: "SELECT '${secret:vault/key}' AS k FROM v_a"}}
        """);

    NodeSpec node = plumber.load(Map.of(), ENVIRONMENT, LoadRequest.Selection.NONE).node("p.v_b");

    assertThat(((SqlStep) node.steps().get(0)).statements())
        .containsExactly(
            "SELECT '%s' AS k FROM `p.v_a` AS `v_a`".formatted(Secrets.inSparkString(SECRET)));
  }

  @Test
  void inJaasEntriesAsKafkaReadsThem() {
    project.write(
        "a.sql",
        """
        CREATE STREAMING TABLE t AS SELECT * FROM STREAM read_kafka(
          bootstrapServers => 'broker.invalid:1', subscribe => 't', `kafka.ssl.key.password` => secret('vault', 'key'),
          `kafka.sasl.jaas.config` => 'a.Module required password="' || secret('vault', 'key') || '";')
        """);
    PipelineSpec pipeline =
        PipelineLoader.load(
            project.request(
                Map.of(), ENVIRONMENT, LoadRequest.Selection.NONE, LoadRequest.SecretSources.NONE),
            Map.of());

    Map<String, String> options =
        ((KafkaSource) pipeline.node("t").sources().get(0).origin()).options();

    String entry = options.get("kafka.sasl.jaas.config");
    assertThat(
            JaasContext.loadClientContext(Map.of("sasl.jaas.config", new Password(entry)))
                .configurationEntries()
                .get(0)
                .getOptions())
        .isEqualTo(Map.of("password", SECRET));
    assertThat(options).containsEntry("kafka.ssl.key.password", SECRET);
    assertThat(pipeline.secrets().hide(entry)).isEqualTo("a.Module required password=\"***\";");
  }

  @Test
  void inTheSqlOfADatabase() {
    String yaml =
        """
        name: p
        nodes:
          - name: a
            source:
              format: jdbc
              reader_kwargs: {url: "jdbc:postgresql://db.invalid/s", query: "SELECT 'it''s ${secret:vault/key}'"}
        """;

    PipelineSpec pipeline =
        project.load(yaml, Map.of(), Map.of("SLUICE_SECRET_VAULT_KEY", "a' OR '${x}"));

    assertThat(((JdbcSource) pipeline.node("a").sources().get(0).origin()).options())
        .containsEntry("query", "SELECT 'it''s a'' OR ''${x}'");
    assertThatThrownBy(() -> project.load(yaml, Map.of(), ENVIRONMENT))
        .hasMessageContaining("yaml:6: ")
        .hasMessageContaining("backslash")
        .hasMessageNotContaining("zebra");
  }
}
