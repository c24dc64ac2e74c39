package io.sluice.merge.state;

import static io.sluice.testing.TestSpark.session;
import static org.assertj.core.api.Assertions.assertThat;

import io.sluice.format.delta.table.DeltaTarget;
import io.sluice.spec.Format;
import io.sluice.spec.TargetSpec;
import io.sluice.testing.TableTest;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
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

    folder.sweep(
        idOn(current), Optional.of(byDay.get(current)), Instant.EPOCH.plus(Duration.ofDays(13)));

    for (int day : byDay.keySet()) {
      assertThat(folder.read(idOn(day)).isPresent())
          .as("day %d", day)
          .isEqualTo(List.of(kept.split(" ")).contains("" + day));
    }
  }

  /** The state of day 1 was current until an overwrite, which is now. */
  @Test
  void aClearedStateStaysUntilTheRetentionHasPassedSinceItsOverwrite() throws Exception {
    table.write().append(1);
    DeltaTarget target =
        new DeltaTarget(session(), TargetSpec.at(table.path(), Format.DELTA, Map.of()));
    StateFolder folder = new StateFolder(target, Optional.empty());
    folder.write(idOn(1), manifestOf(5));

    folder.retirement(target.latest().definition().orElseThrow()).run();
    assertThat(folder.read(idOn(1))).isPresent();

    folder.sweep(MergeState.NONE, Optional.empty(), Instant.now().plusSeconds(1));
    assertThat(table.entries()).noneMatch(name -> name.startsWith("_sluice_cdc/state/"));
  }

  @Test
  void theStateIsKeptAsLongAsTheTablesRemovedFiles() {
    table.write("delta.deletedFileRetentionDuration", "interval 20 days").append(1);
    DeltaTarget target =
        new DeltaTarget(session(), TargetSpec.at(table.path(), Format.DELTA, Map.of()));

    assertThat(StateFolder.retainedSince(target.latest().definition().orElseThrow()))
        .isBeforeOrEqualTo(Instant.now().minus(Duration.ofDays(20)));
  }

  private static long idOn(int day) {
    return Duration.ofDays(day).toMillis() << 20;
  }

  private static Manifest manifestOf(int generation) {
    Manifest.Settings settings = new Manifest.Settings(List.of("id"), "order_by", List.of());
    return new Manifest(
        0,
        generation,
        settings,
        List.of(),
        Map.of(),
        "",
        null,
        null,
        null,
        List.of(),
        null,
        null,
        null,
        null);
  }
}
