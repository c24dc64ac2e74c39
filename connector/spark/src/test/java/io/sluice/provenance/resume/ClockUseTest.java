package io.sluice.provenance.resume;

import static org.assertj.core.api.Assertions.assertThat;

import io.sluice.catalyst.Plans;
import io.sluice.testing.TestSpark;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@Tag("slow")
class ClockUseTest {
  private static final String STAMPED = "WITH t AS (SELECT id, now() AS at FROM range(3)) ";

  @ParameterizedTest
  @ValueSource(
      strings = {
        "SELECT DISTINCT * FROM t WHERE id > 0",
        "SELECT id, max(at) AS at FROM t GROUP BY id",
        "SELECT b.at FROM t a JOIN t b USING (id)",
        "SELECT id, NULL AS at FROM t UNION ALL SELECT * FROM t",
        "SELECT id, (SELECT max(at) FROM t) AS at FROM range(1)"
      })
  void aStampChoosesNoRows(String query) {
    assertThat(useIn(query).choosesRows()).isFalse();
    assertThat(useIn(query).stamps()).containsExactly("at");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "SELECT id FROM t WHERE id < second(at)",
        "SELECT id FROM range(3) WHERE id BETWEEN 0 AND unix_timestamp()",
        "SELECT id FROM range(3) WHERE id IN (SELECT second(at) FROM t)",
        "SELECT id FROM t WHERE EXISTS (SELECT 1 FROM range(3) r WHERE r.id = second(t.at))",
        "SELECT * FROM (SELECT id FROM t UNION ALL SELECT second(at) FROM t) WHERE id > 1",
        "SELECT second(at) FROM t EXCEPT SELECT 1",
        "SELECT count(*) FROM t GROUP BY id < second(at)",
        "SELECT explode(sequence(0, second(at))) FROM t"
      })
  void aTestOfTheClockDoes(String query) {
    assertThat(useIn(query).choosesRows()).isTrue();
  }

  private static ClockUse useIn(String query) {
    return ClockUse.ofTime(Plans.of(TestSpark.session().sql(STAMPED + query)));
  }
}
