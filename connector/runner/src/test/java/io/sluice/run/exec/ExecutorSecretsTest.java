package io.sluice.run.exec;

import static org.assertj.core.api.Assertions.assertThat;

import io.sluice.pipeline.PipelineSpec;
import io.sluice.run.RunOptions;
import io.sluice.run.command.PipelineRunner;
import io.sluice.testing.TestPipeline;
import io.sluice.testing.TestSpark;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import org.apache.spark.ExceptionFailure;
import org.apache.spark.scheduler.SparkListener;
import org.apache.spark.scheduler.SparkListenerTaskEnd;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** An executor logs the whole stack trace of a failed task, and reports the same text. */
class ExecutorSecretsTest {
  private static final String SECRET = "zebra7'okapi9\\tapir3";

  @Test
  void failedTasksShowNoPartOfASecret(@TempDir Path folder) {
    PipelineSpec pipeline =
        new TestPipeline(folder)
            .load(
                """
                name: p
                nodes:
                  - name: keys
                    transformer:
                      nodes:
                        - expr: >-
                            SELECT id, '${secret:vault/key}' AS k, repeat('x', 68) || '${secret:vault/key}' AS cut,
                            'jdbc:x://etl:llama5@db/shop' AS url FROM range(1)
                  - name: rule
                    source: {node_name: keys}
                    expectations: [{name: none, expr: id < 0, action: fail}]
                    sinks: [{table_name: a}]
                  - name: conversion
                    source: {node_name: keys}
                    sinks: [{table_name: b, schema: "k INT"}]
                  - name: boundary
                    source: {node_name: keys}
                    sinks: [{table_name: c, replaceWhere: id < 0}]
                """,
                Map.of(),
                Map.of("SLUICE_SECRET_VAULT_KEY", SECRET));

    List<String> traces =
        failuresOfTasks(
            () ->
                new PipelineRunner(TestSpark.session().newSession(), pipeline)
                    .run(RunOptions.defaults()));

    assertThat(String.join("\n", traces))
        .contains("EXPECTATION_FAILED", "VALUE_INVALID", "ROW_OUTSIDE_CONDITION", "k=***")
        .doesNotContain("zebra7", "okapi9", "tapir3", "llama5");
  }

  private static List<String> failuresOfTasks(Runnable action) {
    List<String> traces = new CopyOnWriteArrayList<>();
    SparkListener listener =
        new SparkListener() {
          @Override
          public void onTaskEnd(SparkListenerTaskEnd task) {
            if (task.reason() instanceof ExceptionFailure failure) {
              traces.add(failure.fullStackTrace());
            }
          }
        };
    TestSpark.session().sparkContext().addSparkListener(listener);
    try {
      action.run();
      TestSpark.drainEvents();
    } finally {
      TestSpark.session().sparkContext().removeSparkListener(listener);
    }
    return traces;
  }
}
