package io.sluice.frontend;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.sluice.api.ExpectationResult;
import io.sluice.api.WriteResult;
import io.sluice.error.Limit;
import io.sluice.error.PipelineException;
import io.sluice.testing.TestTable;
import io.sluice.testing.TestWrite;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.assertj.core.api.SoftAssertions;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

@Tag("slow")
class LimitsTest {
  @TempDir Path directory;

  @Test
  void bothSidesOfEachLimitFitIntoASmallHeap() throws IOException, InterruptedException {
    Path output = directory.resolve("output");
    Process loader =
        new ProcessBuilder(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-Xmx256m",
                "-XX:+UseSerialGC",
                "-XX:TieredStopAtLevel=1",
                "-cp",
                System.getProperty("java.class.path"),
                LimitCases.class.getName(),
                directory.toString())
            .redirectOutput(output.toFile())
            .redirectErrorStream(true)
            .start();
    try {
      assertThat(loader.waitFor(4, TimeUnit.MINUTES)).as(Files.readString(output)).isTrue();
    } finally {
      loader.destroyForcibly();
    }

    Map<String, String> outcomes =
        Files.readAllLines(output).stream()
            .map(line -> line.split(": ", 2))
            .collect(
                Collectors.toMap(
                    pair -> pair[0], pair -> pair[pair.length - 1], (first, later) -> first));

    SoftAssertions.assertSoftly(
        softly -> {
          for (LimitCases.Case each : LimitCases.all()) {
            softly
                .assertThat(outcomes.get(each.name() + " " + each.under()))
                .as(each.name())
                .isEqualTo("accepted");
            softly
                .assertThat(outcomes.get(each.name() + " " + each.over()))
                .as(each.name())
                .contains(each.limit().problem())
                .containsPattern(
                    "^p/[\\w/.]+(:\\d+)?: \\[DEFINITION_INVALID]|\\[OPTION_INVALID] Cannot write to"
                        + " '/t': ");
          }
        });
  }

  @Test
  void writeTakesAsManyRulesAsAllowedAndTheDeepestOne() {
    TestTable table = TestTable.local(directory.resolve("t"));
    TestWrite write =
        table.write("expect_or_quarantine.deep", "(".repeat(200) + "id <> 2" + ")".repeat(200));
    Map<String, String> rules = new HashMap<>(write.options());
    IntStream.range(1, Limit.RULES.most())
        .forEach(rule -> rules.put("expect.r" + rule, "id > " + rule % 4));
    TestWrite most = new TestWrite(table, rules, List.of(), List.of());

    assertThatThrownBy(() -> most.with("expect.more", "true").append(1))
        .hasMessageContaining(Limit.RULES.problem());
    WriteResult result = most.append(1, 2, 3);

    assertThat(table.ids()).containsExactly(1, 3);
    assertThat(result.rowsQuarantined()).isEqualTo(1);
    assertThat(result.expectations()).hasSize(Limit.RULES.most());
    assertThat(result.expectations().stream().mapToLong(ExpectationResult::failed).sum())
        .isEqualTo(1 + 250 * (1 + 2 + 3));
    assertThatThrownBy(
            () -> table.write("expect.long", "id" + " + 1".repeat(8_000) + " > 0").append(1))
        .isInstanceOf(PipelineException.class)
        .hasMessageContaining("rule 'long'");
  }

  @Test
  void manualStatesEachLimit() throws IOException {
    List<String> stated =
        Files.readAllLines(Path.of("../docs/limits.md")).stream()
            .filter(line -> line.matches("\\|[^|]+\\| [\\d,]+ \\|.*"))
            .map(line -> line.split("\\|", -1)[2].replaceAll("\\D", ""))
            .toList();

    assertThat(stated)
        .containsExactlyElementsOf(
            Stream.of(Limit.values()).map(limit -> String.valueOf(limit.most())).toList());
  }
}
