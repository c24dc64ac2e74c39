package io.sluice.shim;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.Test;

class VersionsTest {
  @Test
  void anotherSparkOrAnotherSparksDeltaGetsOneSentence() {
    assertThat(Versions.problem()).isEmpty();
    assertThat(Versions.problem("4.2.1", "file:/app/all.jar", Optional.empty())).isEmpty();
    assertThat(Versions.problem("4.0.1", "", Optional.empty()).orElseThrow())
        .hasMessage(
            "[SPARK_UNSUPPORTED] Sluice does not run on Spark 4.0.1: install Spark 4.1 or 4.2, with"
                + " Delta 4.4.1.");
    assertThat(
            Versions.problem(
                    "4.2.0",
                    "file:/jars/io.delta_delta-spark_4.1_2.13-4.4.1.jar",
                    Optional.of("4.4.1"))
                .orElseThrow())
        .hasMessageEndingWith("replace it with --packages io.delta:delta-spark_4.2_2.13:4.4.1.");
  }

  @Test
  void soDoesADeltaOutsideTheRange() {
    for (String served : List.of("4.2.0", "4.2.0-amzn-1", "4.3.1", "4.4.9")) {
      assertThat(Versions.problem("4.1.1", "", Optional.of(served))).isEmpty();
    }
    for (String other : List.of("4.1.0", "4.5.0", "4.20.0", "5.0.0")) {
      assertThat(Versions.problem("4.1.1", "", Optional.of(other)).orElseThrow())
          .hasMessage(
              "[SPARK_UNSUPPORTED] Sluice does not run on Delta %s: install a Delta from 4.2.0 to"
                  + " 4.4.x, such as --packages io.delta:delta-spark_4.1_2.13:4.4.1.",
              other);
    }
  }
}
