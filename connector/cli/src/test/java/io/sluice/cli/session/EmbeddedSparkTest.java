package io.sluice.cli.session;

import static org.assertj.core.api.Assertions.assertThat;

import io.sluice.pipeline.PipelineSpec;
import io.sluice.testing.TestPipeline;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class EmbeddedSparkTest {
  @Test
  void aClusterGetsTheLaunchersJarsBesideTheUsers(@TempDir Path folder) {
    PipelineSpec pipeline =
        new TestPipeline(folder).withNodes("- {name: a, source: {table_name: s}}");
    Map<String, String> settings =
        Map.of("spark.master", "spark://127.0.0.1:7077", "spark.jars", "own.jar");

    assertThat(EmbeddedSpark.configuration(pipeline, settings).get("spark.jars"))
        .startsWith("own.jar,")
        .contains("/delta-spark_", "/delta-storage-", "/delta-kernel-api-")
        .doesNotContain("/spark-core");
    assertThat(EmbeddedSpark.configuration(pipeline, Map.of()).contains("spark.jars")).isFalse();
  }
}
