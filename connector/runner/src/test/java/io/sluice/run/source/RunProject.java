package io.sluice.run.source;

import static io.sluice.testing.TestSpark.session;
import static org.assertj.core.api.Assertions.assertThat;

import io.sluice.definition.Extensions;
import io.sluice.definition.LoadRequest;
import io.sluice.frontend.PipelineLoader;
import io.sluice.pipeline.PipelineSpec;
import io.sluice.run.NodeOutcome;
import io.sluice.run.RunListener;
import io.sluice.run.RunOptions;
import io.sluice.run.command.PipelineRunner;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;

/** A project's folder, which the runner runs as it is. */
final class RunProject {
  final List<String> notices = new ArrayList<>();
  private final Path folder;

  RunProject(Path folder) {
    this.folder = folder;
  }

  PipelineSpec pipeline() {
    LoadRequest request =
        new LoadRequest(
            folder,
            Optional.empty(),
            Map.of(),
            Map.of(),
            folder,
            LoadRequest.Selection.NONE,
            LoadRequest.SecretSources.NONE,
            Extensions.onClassPath());
    return PipelineLoader.load(request, Map.of());
  }

  List<NodeOutcome> run(RunOptions options) {
    RunListener listener =
        new RunListener() {
          @Override
          public void noticed(String node, String text) {
            notices.add(text);
          }
        };
    return new PipelineRunner(session(), pipeline()).run(options.listener(listener)).nodes();
  }

  void run() {
    assertThat(run(RunOptions.defaults()))
        .allSatisfy(node -> assertThat(node).isInstanceOf(NodeOutcome.Done.class));
  }

  /** As plain Delta reads it. */
  Dataset<Row> table(String name) {
    return session()
        .read()
        .format("delta")
        .load(folder.resolve(".sluice/tables/" + name).toString());
  }
}
