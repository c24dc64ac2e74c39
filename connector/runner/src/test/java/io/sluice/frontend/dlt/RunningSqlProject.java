package io.sluice.frontend.dlt;

import static org.assertj.core.api.Assertions.assertThat;

import io.sluice.run.NodeOutcome;
import io.sluice.run.RunOptions;
import io.sluice.run.RunResult;
import io.sluice.run.command.PipelineRunner;
import io.sluice.testing.TestSpark;
import java.nio.file.Path;
import java.util.List;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;

/** A folder of SQL files that a test also runs. */
public final class RunningSqlProject extends SqlProject {
  public RunningSqlProject(Path directory) {
    super(directory);
  }

  @Override
  public RunningSqlProject with(String file, String text) {
    super.with(file, text);
    return this;
  }

  public RunResult run(RunOptions options) {
    return new PipelineRunner(TestSpark.session().newSession(), load()).run(options);
  }

  public RunResult runWell() {
    RunResult result = run(RunOptions.defaults());
    assertThat(result.nodes()).filteredOn(node -> !(node instanceof NodeOutcome.Done)).isEmpty();
    return result;
  }

  void replay(String node) {
    new PipelineRunner(TestSpark.session().newSession(), load())
        .replay(RunOptions.defaults().select(node));
  }

  /** With plain Delta. */
  Dataset<Row> table(String folder) {
    return TestSpark.session().read().format("delta").load(files().table(folder).toString());
  }

  public List<String> rows(String folder) {
    return table(folder).collectAsList().stream().map(row -> row.mkString(" ")).toList();
  }
}
