package io.sluice.cli;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.sluice.pipeline.PipelineSpec;
import io.sluice.report.History;
import io.sluice.run.RunOptions;
import io.sluice.run.command.PipelineRunner;
import io.sluice.run.command.Planner;
import io.sluice.run.exec.PipelineQuery;
import io.sluice.stored.Json;
import io.sluice.testing.TestPipeline;
import io.sluice.testing.TestSpark;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Path;
import java.util.List;
import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import picocli.CommandLine;

@Tag("slow")
class TablesCommandTest {
  private final SparkSession session = TestSpark.session().newSession();
  private final StringWriter out = new StringWriter();

  @Test
  void orphansAreListedAndPlannedAndTheirSettlingIsLogged(@TempDir Path folder) throws IOException {
    TestPipeline project = new TestPipeline(folder);
    String node =
        "- {name: a, source: {data: {id: [1, 2]}}, sinks: [{table_name: %s}, {path: out, format:"
            + " csv}, {table_name: t, shared: true}]}\n";
    new PipelineRunner(session, project.withNodes(node.formatted("daily")))
        .run(RunOptions.defaults());
    PipelineSpec pipeline =
        project.withNodes(node.formatted("by_day") + "- {name: b, source: {table_name: daily}}\n");

    TablesListCommand list = parse("tables", folder.toString());
    list.list(session, pipeline);
    assertThat(out.toString())
        .containsPattern("by_day +table +missing\n")
        .containsPattern("\\./out +folder +p +active +2 +\\d+ B +\\d")
        .containsPattern("t as p.a +table +p +active +2 +[1-9][\\d.]* K?i?B +\\d")
        .containsPattern("daily +table +p +orphan +2 +[1-9][\\d.]* K?i?B +\\d")
        .contains("'tables rename daily by_day'");
    list = parse("tables", "--format", "json", folder.toString());
    list.list(session, pipeline);
    JsonNode orphan = Json.read(out.toString()).at("/tables/3");
    assertThat(orphan.path("state").asText() + orphan.path("rows")).isEqualTo("orphan2");

    PlanCommand plan = parse("plan", folder.toString(), "--format", "json");
    assertThat(plan.print(pipeline, new Planner(session, pipeline), RunOptions.defaults()))
        .isEqualTo(2);
    assertThat(Json.read(out.toString()).at("/orphans/0/commands/0").asText())
        .isEqualTo("tables drop daily");

    TablesChangeCommand drop = parse("tables", "drop", folder.toString(), "daily");
    assertThat(drop.run(session, pipeline)).isZero();
    assertThat(out.toString()).isEqualToIgnoringNewLines("dropped daily");
    assertThat(project.table("daily")).doesNotExist();
    assertThat(
            new PipelineQuery(session, pipeline)
                .sql("SELECT 1 FROM event_log WHERE message RLIKE 'by tables drop|^dropped daily'")
                .count())
        .isEqualTo(2);
    History history = new History(session, pipeline);
    assertThat(history.read(history.updates())).hasSize(2);
  }

  @Test
  void misuseIsRefusedBeforeSparkStarts(@TempDir Path folder) {
    new TestPipeline(folder).withNodes("- {name: a, source: {data: {id: [1]}}}\n");
    for (String misuse :
        List.of("", "adopt %s", "adopt %s a --all", "drop %s", "drop %s a", "rename %s a")) {
      String[] words = ("tables " + misuse.formatted(folder)).strip().split(" ");
      assertThat(Main.execute(words, new PrintWriter(out), new PrintWriter(out)))
          .as(misuse)
          .isEqualTo(2);
    }
    assertThat(folder.resolve(".sluice")).doesNotExist();
  }

  /** For the tests' session, which the command itself would stop. */
  @SuppressWarnings("TypeParameterUnusedInFormals")
  private <T> T parse(String... words) {
    out.getBuffer().setLength(0);
    List<CommandLine> commands =
        new CommandLine(Main.class)
            .setCaseInsensitiveEnumValuesAllowed(true)
            .setOut(new PrintWriter(out))
            .setErr(new PrintWriter(new StringWriter()))
            .parseArgs(words)
            .asCommandLineList();
    return commands.get(commands.size() - 1).getCommand();
  }
}
