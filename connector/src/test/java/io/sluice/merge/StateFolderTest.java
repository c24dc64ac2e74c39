package io.sluice.merge;

import static io.sluice.testing.TestSpark.session;
import static org.assertj.core.api.Assertions.assertThat;

import io.sluice.spec.Format;
import io.sluice.spec.TargetSpec;
import io.sluice.target.DeltaTarget;
import io.sluice.testing.TableTest;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class StateFolderTest extends TableTest {
  /** Each manifest is day:generation. That of day 3 is from a merge that died before its commit. */
  @ParameterizedTest
  @CsvSource({
    "1:1 2:2 3:3,          2,  2",
    "1:1 2:2 3:3 18:3,     18, 2 3 18",
    "1:1 2:2 3:3 4:3 5:4 18:5, 18, 5 18"
  })
  void aSweepKeepsWhatWasCurrentWithinTheRetention(String manifests, int current, String kept)
      throws Exception {
    StateFolder folder =
        new StateFolder(
            new DeltaTarget(session(), TargetSpec.at(table.path(), Format.DELTA, Map.of())),
            Optional.empty());
    Map<Integer, Manifest> byDay = new TreeMap<>();
    for (String manifest : manifests.split(" ")) {
      int[] parts = Stream.of(manifest.split(":")).mapToInt(Integer::parseInt).toArray();
      byDay.put(parts[0], manifestOf(parts[1]));
    }
    byDay.forEach((day, manifest) -> folder.write(idOn(day), manifest));

    folder.sweep(idOn(current), byDay.get(current), Instant.EPOCH.plus(Duration.ofDays(20)));

    for (int day : byDay.keySet()) {
      assertThat(folder.read(idOn(day)).isPresent())
          .as("day %d", day)
          .isEqualTo(List.of(kept.split(" ")).contains("" + day));
    }
  }

  private static long idOn(int day) {
    return Duration.ofDays(day).toMillis() << 20;
  }

  private static Manifest manifestOf(int generation) {
    Manifest.Settings settings = new Manifest.Settings(List.of("id"), "order_by", List.of());
    return new Manifest(
        0, generation, settings, List.of(), Map.of(), "", null, null, List.of(), null);
  }
}
