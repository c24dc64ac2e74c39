package io.sluice.merge.state;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Instant;
import org.junit.jupiter.api.Test;

class GenerationTimesTest {
  @Test
  void aGenerationNeverSeemsOlderThanItIsAndTheMarksStayFew() {
    int last = 50_000;
    GenerationTimes ages = GenerationTimes.NONE;
    for (int second = 1; second <= last; second++) {
      ages = ages.with(second, Instant.ofEpochSecond(second));
    }

    assertThat(ages.marks()).hasSizeLessThan(200);
    for (long age = 20; age < last; age += 997) {
      long cutoff = last - age;
      assertThat(ages.lastBefore(Instant.ofEpochSecond(cutoff)))
          .isBetween(cutoff - age / 10 - 1, cutoff - 1);
    }
  }

  @Test
  void aSlowClockMakesNoGenerationOld() {
    GenerationTimes ages =
        GenerationTimes.NONE.with(1, Instant.ofEpochSecond(100)).with(2, Instant.ofEpochSecond(10));

    assertThat(ages.lastBefore(Instant.ofEpochSecond(50))).isZero();
  }
}
