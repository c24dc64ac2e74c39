package io.sluice.sql;

import static org.assertj.core.api.Assertions.assertThat;

import io.sluice.bridge.Versions;
import org.junit.jupiter.api.Test;

class VersionsTest {
  @Test
  void anotherSparkOrAnotherSparksDeltaGetsOneSentence() {
    assertThat(Versions.problem()).isEmpty();
    assertThat(Versions.problem("4.2.1", "file:/app/all.jar")).isEmpty();
    assertThat(Versions.problem("4.0.1", "").orElseThrow())
        .hasMessage(
            "[SPARK_UNSUPPORTED] Sluice does not run on Spark 4.0.1: install Spark 4.1 or 4.2, with"
                + " Delta 4.4.1.");
    assertThat(
            Versions.problem("4.2.0", "file:/jars/io.delta_delta-spark_4.1_2.13-4.4.1.jar")
                .orElseThrow())
        .hasMessageEndingWith("replace it with --packages io.delta:delta-spark_4.2_2.13:4.4.1.");
  }
}
