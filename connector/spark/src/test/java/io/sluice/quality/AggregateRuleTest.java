package io.sluice.quality;

import static io.sluice.testing.TestSpark.values;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.sluice.api.ExpectationResult;
import io.sluice.api.WriteResult;
import io.sluice.error.ErrorCode;
import io.sluice.testing.TableTest;
import io.sluice.testing.TestStream;
import io.sluice.testing.TestWrite;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

@Tag("slow")
class AggregateRuleTest extends TableTest {
  @Test
  void aggregatesSeeTheWholeInputAndKeepTheirPlaceInTheResult() {
    WriteResult result =
        table
            .write(
                "expect_or_drop.positive",
                "`unit.cost` > 0",
                "expectations",
                rules(
                    rule("four", "count(*) = 4", "fail"),
                    rule("unique", "count(DISTINCT id) = count(*)", "warn"),
                    rule("lowest", "min(`unit.cost`) = -1 AND max(box.w) = 7", "fail"),
                    rule("broken", "sum(id) / (count(*) - 4) > 0", "warn"),
                    rule("unknown", "max(nothing) > 0", "warn")))
            .append(
                values("id, `unit.cost`", "(1, 5), (2, 5), (2, 5), (3, -1)")
                    .selectExpr("*", "named_struct('w', 7) AS box", "NULL AS nothing"));

    assertThat(result.expectations())
        .map(rule -> "%s %d/%d".formatted(rule.name(), rule.passed(), rule.failed()))
        .containsExactly(
            "four 1/0", "unique 0/1", "lowest 1/0", "broken 0/1", "unknown 0/1", "positive 3/1");
    assertThat(table.ids()).containsExactly(1, 2, 2);
    assertThat(lake.toFile().list()).containsOnly("orders");
  }

  @Test
  @Tag("quick")
  void failedAggregateCommitsNothingAndShowsItsValues() {
    TestWrite write =
        table.write(
            "expect_or_quarantine.positive",
            "id > 0",
            "expectations",
            rules(rule("unique", "count(DISTINCT id) = count(*)", "fail")));
    write.append(1, -1);

    table.refuses(
        ErrorCode.EXPECTATION_FAILED,
        () -> write.overwrite(2, 2, -2),
        "'unique'",
        "count(DISTINCT id) is 2",
        "is 3");
  }

  @Test
  void emptyInputFailsOnlyWhatIsFalse() {
    table.write().append(1);

    table.refuses(
        ErrorCode.EXPECTATION_FAILED,
        () ->
            table.write("expectations", rules(rule("filled", "count(*) > 0", "fail"))).overwrite(),
        "'filled'",
        "0 rows");
    WriteResult result =
        table
            .write(
                "expectations",
                rules(
                    rule("small", "max(id) < 9", "fail"),
                    rule("share", "count(id) / count(*) > 0.5", "fail")))
            .append();

    assertThat(result.expectations()).map(ExpectationResult::passed).containsExactly(1L, 1L);
  }

  @Test
  void eachBatchOfAStreamIsJudgedUnlessItIsEmpty() {
    TestStream stream = TestStream.in(lake).add(1, 2).add().add(2, 3).add(4, 4);

    assertThatThrownBy(
            () ->
                stream.run(
                    table.write(
                        "expectations",
                        rules(
                            rule(
                                "unique",
                                "count(*) > 0 AND count(DISTINCT id) = count(*)",
                                "fail")))))
        .hasMessageContaining("input of 2 rows");

    assertThat(table.ids()).containsExactly(1, 2, 2, 3);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          id > 0                  | MISSING_GROUP_BY
          1 = 1                   | not made of aggregates
          count(*)                | not BOOLEAN
          count(qty) > 0          | qty
          count(*) OVER () > 0    | not made of aggregates
          """)
  void ruleThatIsNoAggregateConditionIsRefusedAtOnce(String sql, String mention) {
    table.refusesAtOnce(
        ErrorCode.EXPRESSION_INVALID,
        () -> table.write("expectations", rules(rule("a", sql, "warn"))).append(1),
        mention);
  }

  private static String rules(String... rules) {
    return "[" + String.join(", ", rules) + "]";
  }

  private static String rule(String name, String sql, String action) {
    return "{\"name\": \"%s\", \"expr\": \"%s\", \"action\": \"%s\", \"type\": \"AGGREGATE\"}"
        .formatted(name, sql, action);
  }
}
