package io.sluice.cli;

import static io.sluice.testing.TestSpark.session;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.sluice.cli.output.UsageException;
import io.sluice.pipeline.PipelineSpec;
import io.sluice.run.LoadOptions;
import io.sluice.run.Pipeline;
import io.sluice.run.RunOptions;
import io.sluice.testing.TestFiles;
import io.sluice.testing.TestPipeline;
import io.sluice.testing.TestSpark;
import io.sluice.testing.TestTable;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Path;
import java.util.List;
import java.util.UUID;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import picocli.CommandLine;

@Tag("slow")
class MaintainCommandTest {
  private static final String[] AT_ONCE = {"--retain=0s", "--allow-short-retention"};

  private final StringWriter out = new StringWriter();
  private final StringWriter err = new StringWriter();
  private TestPipeline project;

  @BeforeEach
  void createProject(@TempDir Path folder) {
    project = new TestPipeline(folder);
    project.write(
        "pipeline.yaml",
        """
        name: p
        nodes:
        - name: east
          source: {path: inbox, format: delta, as_stream: true}
          expectations: [{name: small, expr: id < 10, action: quarantine}]
          sinks: [{table_name: orders, shared: true}]
        - name: copy
          source: {node_name: east, as_stream: true}
          sinks: [{table_name: copy}]
          configuration: {spark.sql.parquet.compression.codec: gzip}
        """);
  }

  @Test
  void misuseIsRefusedBeforeSparkStarts() {
    assertThat(execute("--help")).isZero();
    for (String misuse :
        List.of(
            "--dry-run",
            "--select=eats",
            "--retain=7",
            "--file-size=0MB",
            "--abandoned-after=1h")) {
      assertThat(execute(misuse)).as(misuse).isEqualTo(2);
    }

    assertThat(out.toString()).contains("sluice maintain shop --dry-run");
    assertThat(err.toString())
        .contains(
            "yet. Next: sluice run ",
            "Did you mean 'east'? Next: sluice plan ",
            "as in 7d",
            "as in 256MB",
            "add --allow-short-retention");
    assertThat(project.folder().resolve(".sluice")).doesNotExist();
  }

  @Test
  void aStreamThatIsBehindKeepsItsFilesAndGoesOn() throws IOException {
    TestTable inbox = TestTable.local(project.folder().resolve("inbox"));
    TestTable orders = TestTable.local(project.table("orders"));
    Pipeline pipeline = Pipeline.load(session(), project.folder(), LoadOptions.defaults());
    inbox.write().append(TestSpark.ids(1, 11).coalesce(1));
    assertThat(pipeline.run(RunOptions.defaults()).succeeded()).isTrue();
    orders.writer("p.east").append(2);
    orders.writer("other.west").append(3);
    orders.writer("other.west").append(4);
    Path scratch =
        TestFiles.leave(project.table("_sluice-" + UUID.randomUUID()).resolve("part.parquet"), 8);

    List<String> before = TestFiles.listing(project.folder());
    assertThatThrownBy(() -> maintain("--retain=6d"))
        .isInstanceOf(UsageException.class)
        .hasMessageContaining("under the 7d");
    String foretold = maintain("--dry-run");
    assertThat(TestFiles.listing(project.folder())).isEqualTo(before);
    assertThat(maintain())
        .isEqualTo(foretold)
        .containsPattern("orders +ok +4 +2 +0 +0 +0 B +0")
        .contains("orders_quarantine", "event_log", "_sluice-*");
    assertThat(scratch.getParent()).doesNotExist();

    JsonNode tables =
        new ObjectMapper()
            .readTree(maintain(AT_ONCE[0], AT_ONCE[1], "--select=east", "--format=json"))
            .get("tables");
    assertThat(tables.findValuesAsText("name")).containsExactly("orders", "orders_quarantine");
    assertThat(tables.get(0).get("files_vacuumed").asInt()).isOne();
    assertThat(tables.get(0).get("notes").toString())
        .contains("3 files that node 'copy' has yet to read");

    assertThat(pipeline.run(RunOptions.defaults().select("copy")).succeeded()).isTrue();
    assertThat(TestTable.local(project.table("copy")).ids()).containsExactly(1, 2);
    assertThat(orders.writer("other.west").overwrite(5).committer())
        .as("no file is mixed")
        .isEqualTo("kernel");

    project.write(
        ".sluice/tables/orders_quarantine/_delta_log/" + "0".repeat(19) + "1.json", "{broken");
    assertThat(maintain(1, AT_ONCE))
        .containsPattern("orders_quarantine +failed")
        .containsPattern("orders +ok +0 +0 +3 ")
        .containsPattern("copy +ok +2 +1 ");
    assertThat(err.toString()).contains("orders_quarantine failed: [STORAGE_FAILED]");
    assertThat(orders.ids()).containsExactly(1, 2, 5);
    assertThat(TestTable.local(project.table("copy")).read().inputFiles())
        .singleElement()
        .asString()
        .contains(".gz");
  }

  private int execute(String option) {
    return Main.execute(
        new String[] {"maintain", project.folder().toString(), option},
        new PrintWriter(out),
        new PrintWriter(err));
  }

  private String maintain(String... options) {
    return maintain(0, options);
  }

  /** On the tests' session, which the command would stop. */
  private String maintain(int exitCode, String... options) {
    MaintainCommand command = new MaintainCommand();
    StringWriter result = new StringWriter();
    new CommandLine(command)
        .setCaseInsensitiveEnumValuesAllowed(true)
        .setOut(new PrintWriter(result))
        .setErr(new PrintWriter(err))
        .parseArgs(
            Stream.concat(Stream.of(project.folder().toString()), Stream.of(options))
                .toArray(String[]::new));
    PipelineSpec pipeline = command.arguments.load();
    assertThat(command.maintain(session(), pipeline, command.check(pipeline)))
        .as("%s", err)
        .isEqualTo(exitCode);
    return result.toString();
  }
}
