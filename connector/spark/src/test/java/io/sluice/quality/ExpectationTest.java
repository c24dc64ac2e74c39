package io.sluice.quality;

import static io.sluice.testing.TestSpark.ids;
import static io.sluice.testing.TestSpark.session;
import static io.sluice.testing.TestSpark.values;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.sluice.Sluice;
import io.sluice.api.WriteResult;
import io.sluice.error.ErrorCode;
import io.sluice.testing.GeneratedCode;
import io.sluice.testing.TableTest;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.types.DataTypes;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

@ExtendWith(GeneratedCode.class)
@Tag("slow")
class ExpectationTest extends TableTest {

  @Test
  @Tag("quick")
  void everyRowIsAccountedForAndTheResultIsPublished() {
    WriteResult result =
        table
            .write(
                "expect.a",
                "id <> 1",
                "expect_or_drop.b",
                "id NOT IN (2, 4)",
                "expect_or_quarantine.c",
                "id < 3",
                "expect_or_fail.d",
                "id > 0")
            .append(1, 2, 3, 4);

    assertThat(table.ids()).containsExactly(1);
    assertThat(table.quarantine().ids()).containsExactly(3, 4);
    assertThat(session().conf().get("spark.pipeline.last_result"))
        .isEqualTo(result.toJson())
        .isEqualToIgnoringWhitespace(
            """
            {"rows_in": 4, "rows_written": 1, "rows_quarantined": 2, "rows_dropped": 1, "committer": "kernel", "expectations": [
              {"name": "a", "action": "warn", "passed": 3, "failed": 1},
              {"name": "b", "action": "drop", "passed": 2, "failed": 2},
              {"name": "c", "action": "quarantine", "passed": 2, "failed": 2},
              {"name": "d", "action": "fail", "passed": 4, "failed": 0}]}
            """);
  }

  @ParameterizedTest
  @ValueSource(strings = {"rand() < 0.5", "rand() BETWEEN 0.25 AND 0.75"})
  void randomRulePutsEachRowInExactlyOneOutput(String rule) {
    WriteResult result =
        table.write("expect_or_quarantine.lucky", rule).append(session().range(1, 501).toDF());

    List<Integer> rejected = table.quarantine().ids();
    assertThat(Stream.concat(table.ids().stream(), rejected.stream()).sorted())
        .isEqualTo(IntStream.rangeClosed(1, 500).boxed().toList());
    assertThat(rejected)
        .hasSize((int) result.expectations().get(0).failed())
        .hasSizeBetween(150, 350);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
          10 / `net-mass` > 0                          | 1
          CAST(`unit.cost` AS INT) > 0                 | 1
          to_date(`unit.cost`, 'd') IS NOT NULL        | 1
          array(1)[1 - `net-mass`] = 1                 | 1
          `net-mass` = 1 OR 1 / 0 > 0                  | 1
          assert_true(`net-mass` = 1) IS NULL          | 1
          nullif(`net-mass`, 0) > 0                    | 1
          exists(array(`net-mass`), x -> x > 0)        | 1
          `unit.cost` LIKE 'x%' -- a comment           | 1
          current_date() > DATE '2020-01-01'           | 2
          NULL = 1                                     | 0
          """)
  @Tag("quick")
  void onlyTruePasses(String rule, long passed) {
    WriteResult result =
        table
            .write("expect_or_drop.rule", rule)
            .append(values("`unit.cost`, `net-mass`", "('3', 1), ('x', 0)"));

    assertThat(result.rowsWritten()).isEqualTo(passed);
    assertThat(result.rowsDropped()).isEqualTo(2 - passed);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          idd > 0                         | `id`
          id >                            | Syntax error
          id > 0 positive                 | positive
          id + 1                          | not BOOLEAN
          count(*) > 0                    | more than one row
          row_number() OVER (ORDER BY id) = 1 | more than one row
          id IN (SELECT 1)                | more than one row
          explode(array(true))            | more than one row
          """)
  @Tag("quick")
  void badRuleIsRefusedBeforeAnyTask(String rule, String reason) {
    table.refusesAtOnce(
        ErrorCode.EXPRESSION_INVALID,
        () -> table.write("expect.mine", rule).append(1),
        "'mine'",
        rule,
        reason);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          "abs": 29   | "abs": 28
          "rel": 0.29 | "rel": 0.289
          """)
  @Tag("quick")
  void failToleranceCountsAcrossTasks(String enough, String tooLittle) {
    String rule =
        "[{\"name\": \"most\", \"expr\": \"id %% 50 >= 15 OR id = 0\", \"action\": \"FAIL\","
            + " \"tolerance\": {%s}}]";
    Dataset<Row> rows = session().range(0, 100, 1, 2).toDF();

    table.refuses(
        ErrorCode.EXPECTATION_FAILED,
        () -> table.write("expectations", rule.formatted(tooLittle)).append(rows),
        "'most'",
        "29 of 100",
        "{id=1}");
    assertThat(Sluice.lastResult(session())).isEmpty();
    assertThat(table.write("expectations", rule.formatted(enough)).append(rows).rowsWritten())
        .isEqualTo(100);
  }

  @Test
  void failureOfAUsersFunctionIsNotABadRow() {
    session()
        .udf()
        .register(
            "lookup",
            (org.apache.spark.sql.api.java.UDF1<Integer, Boolean>)
                id -> {
                  throw new IllegalArgumentException("service down");
                },
            DataTypes.BooleanType);

    assertThatThrownBy(() -> table.write("expect_or_drop.known", "lookup(id)").append(ids(1)))
        .hasStackTraceContaining("service down");

    assertThat(lake).isEmptyDirectory();
  }
}
