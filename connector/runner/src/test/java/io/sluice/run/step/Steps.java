package io.sluice.run.step;

import static io.sluice.testing.TestSpark.session;
import static org.assertj.core.api.Assertions.assertThat;

import io.sluice.definition.Extensions;
import io.sluice.definition.LoadRequest;
import io.sluice.error.DefinitionException;
import io.sluice.frontend.PipelineLoader;
import io.sluice.pipeline.Step;
import io.sluice.testing.TestPipeline;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.assertj.core.api.Assertions;

/** Loads a node's steps and applies them to frames, of which {sources.other} is the second. */
record Steps(Path folder, Extensions extensions) {
  Steps(Path folder) {
    this(folder, Extensions.onClassPath());
  }

  /** The first step is on line 8. */
  List<Step> load(String api, String steps) {
    String other = steps.contains("sources.other") ? ", {name: other, table_name: o}" : "";
    new TestPipeline(folder)
        .write(
            "pipeline.yaml",
            """
            name: p
            dataframe_api: %s
            nodes:
            - name: a
              sources: [{table_name: s}%s]
              transformer:
                nodes:
            %s
            """
                .formatted(api, other, steps.indent(4)));
    LoadRequest request =
        new LoadRequest(
            Path.of("pipeline.yaml"),
            Optional.empty(),
            Map.of(),
            Map.of(),
            folder,
            LoadRequest.Selection.NONE,
            LoadRequest.SecretSources.NONE,
            extensions);
    return PipelineLoader.load(request, Map.of()).node("a").steps();
  }

  Dataset<Row> apply(String api, String steps, Dataset<Row> first, Dataset<Row> other) {
    Dataset<Row> rows = first;
    for (Step step : load(api, steps)) {
      Dataset<Row> previous = rows;
      rows =
          MethodSteps.apply(
              session(), step, input -> input instanceof Step.Previous ? previous : other);
    }
    return rows;
  }

  String error(String api, String steps) {
    List<DefinitionException.Problem> problems =
        Assertions.catchThrowableOfType(DefinitionException.class, () -> load(api, steps))
            .problems();
    assertThat(problems).hasSize(1);
    return problems.get(0).toString();
  }

  /** As "a,b: 1,x; 2,null". */
  static String show(Dataset<Row> rows, boolean sorted) {
    Stream<String> lines = rows.collectAsList().stream().map(row -> row.mkString(","));
    return String.join(",", rows.columns())
        + ": "
        + (sorted ? lines.sorted() : lines).collect(Collectors.joining("; "));
  }
}
