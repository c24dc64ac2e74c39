package io.sluice.history;

import io.sluice.testing.TableTest;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.condition.DisabledIfSystemProperty;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * The first six set-ups of {@link RandomHistory}. {@link MoreRandomHistoriesTest} has the others,
 * so that two JVMs can share the work.
 *
 * <p>With -Dseed=N it runs only that history, and with -Dmodel.histories=N so many from there on.
 */
@Tag("slow")
class RandomHistoryTest extends TableTest {
  static LongStream seeds() {
    long first = Long.getLong("seed", 0);
    return LongStream.range(first, first + Integer.getInteger("model.histories", 1));
  }

  @ParameterizedTest(name = "seed {0}")
  @MethodSource("seeds")
  void theTableItsQuarantineAndEachResultAreTheModels(long seed) {
    new RandomHistory(seed, lake).run();
  }

  @DisabledIfSystemProperty(named = "seed", matches = ".+")
  @ParameterizedTest(name = "seed {0}")
  @ValueSource(longs = {1, 2, 3, 4, 5})
  void inFurtherSetups(long seed) {
    new RandomHistory(seed, lake).run();
  }
}
