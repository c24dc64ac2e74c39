package io.sluice.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.sluice.api.Transform;
import io.sluice.pipeline.PipelineSpec;
import io.sluice.testing.TestPipeline;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.jar.JarEntry;
import java.util.jar.JarOutputStream;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.catalyst.plans.logical.Call;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import picocli.CommandLine;
import picocli.CommandLine.Model.CommandSpec;

class PipelineArgumentsTest {
  private final ClassLoader before = Thread.currentThread().getContextClassLoader();

  /** Has a name only through the jar that the test writes. */
  public static final class Same implements Transform {
    @Override
    public Dataset<Row> apply(Dataset<Row> rows, Call call) {
      return rows;
    }

    @Override
    public String name() {
      return "lake.same";
    }
  }

  @AfterEach
  void restoreLoader() {
    Thread.currentThread().setContextClassLoader(before);
  }

  @Test
  void optionsChooseFromAStackAndSupplyValuesAndCode(@TempDir Path folder) throws IOException {
    TestPipeline project = new TestPipeline(folder);
    project.write(
        "stack.yaml",
        """
        environments: {prd: {variables: {a: prd}}}
        resources:
          pipelines:
            other: {}
            p:
              name: ${vars.a}-${vars.b}
              nodes:
                - name: a
                  source: {table_name: t}
                  transformer: {nodes: [{func_name: lake.same, func_args: ["${secret:db/key}"]}]}
        """);
    project.write("values.yaml", "b: file");
    project.write("keys/db/key", "hunter2\n");
    Path jar = folder.resolve("my functions.jar");
    try (JarOutputStream out = new JarOutputStream(Files.newOutputStream(jar))) {
      out.putNextEntry(new JarEntry("META-INF/services/" + Transform.class.getName()));
      out.write(Same.class.getName().getBytes(StandardCharsets.UTF_8));
    }

    PipelineArguments arguments =
        parse(
            folder.toString(),
            "--pipeline=p",
            "--env=prd",
            "--var-file=" + folder.resolve("values.yaml"),
            "--secrets=" + folder.resolve("keys"),
            "--jars=" + jar,
            "--conf=spark.jars=other.jar");
    PipelineSpec pipeline = arguments.load();

    assertThat(pipeline.name()).isEqualTo("prd-file");
    assertThat(pipeline.node("a").steps().get(0).description()).isEqualTo("lake.same");
    assertThat(pipeline.secrets().hide("hunter2")).isEqualTo("***");
    assertThat(arguments.sparkSettings()).containsEntry("spark.jars", "other.jar," + jar.toUri());
    assertThatThrownBy(() -> parse("p", "--jars=" + jar + ",gone.jar"))
        .hasMessageContainingAll("there is no file", "gone.jar");
  }

  @Test
  void aSuggestedCommandRepeatsEveryOption(@TempDir Path folder) throws IOException {
    Path jar = Files.createFile(folder.resolve("own.jar"));
    String options =
        "shop --root r --pipeline p --env prd --var-file v.yaml --var day=1 --secrets keys"
            + " --mount dbfs:/in=./in --jars %s --master local --conf spark.a=b".formatted(jar);

    PipelineArguments arguments = parse(options.split(" "));

    assertThat(arguments.command("run")).isEqualTo("sluice run " + options);
    assertThat(CommandSpec.forAnnotatedObject(arguments).optionsMap().keySet())
        .isSubsetOf(options.split(" "));
  }

  @Test
  void aSuggestedCommandQuotesItsValuesAndAsksForSecretOnes() {
    PipelineArguments arguments =
        parse(
            "shop",
            "--var=note=it's $HOME",
            "--var=db_password=hunter2",
            "--var=url=Server=db;Pwd=hunter2",
            "--mount=/in=abfs://lake/in?sig=hunter2",
            "--conf=spark.hadoop.fs.s3a.secret.key=hunter2");

    assertThat(arguments.command("run"))
        .isEqualTo(
            """
            sluice run shop --var 'note=it'\\''s $HOME' --var db_password="${YOUR_DB_PASSWORD:?}" \
            --var url="${YOUR_URL:?}" --mount /in="${YOUR__IN:?}" \
            --conf spark.hadoop.fs.s3a.secret.key="${YOUR_SPARK_HADOOP_FS_S3A_SECRET_KEY:?}"\
            """);
  }

  @Test
  void aSuggestedCommandRepeatsNoValueThatMayHoldAToken() {
    assertThat(
            parse(
                    "shop",
                    "--var=hook=https://example.org/T/B/hunter2",
                    "--var=dsn=app/hunter2@db",
                    "--var=id=" + "hunter2".repeat(4))
                .command("run"))
        .contains("YOUR_HOOK", "YOUR_DSN", "YOUR_ID")
        .doesNotContain("hunter2");
  }

  private static PipelineArguments parse(String... words) {
    return CommandLine.populateCommand(new PipelineArguments(), words);
  }
}
