package io.sluice.history;

import io.sluice.testing.TableTest;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.condition.DisabledIfSystemProperty;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The set-ups that {@link RandomHistoryTest} leaves. */
@DisabledIfSystemProperty(named = "seed", matches = ".+")
@Tag("slow")
class MoreRandomHistoriesTest extends TableTest {
  @ParameterizedTest(name = "seed {0}")
  @ValueSource(longs = {6, 7, 8, 9, 10, 11})
  void theTableItsQuarantineAndEachResultAreTheModels(long seed) {
    new RandomHistory(seed, lake).run();
  }
}
