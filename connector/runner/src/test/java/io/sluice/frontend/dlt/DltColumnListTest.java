package io.sluice.frontend.dlt;

import static org.assertj.core.api.Assertions.assertThat;

import io.sluice.run.NodeOutcome;
import io.sluice.run.RunOptions;
import io.sluice.run.RunResult;
import java.nio.file.Path;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

@Tag("slow")
class DltColumnListTest {
  @Test
  void aDeclaredTypeRoundsAfterTheRulesAndFailsOnOverflow(@TempDir Path folder) {
    RunningSqlProject project =
        new RunningSqlProject(folder)
            .with(
                "a.sql",
                """
                CREATE MATERIALIZED VIEW mean (x DECIMAL(6,2), CONSTRAINT unrounded EXPECT (x < 1.67) ON VIOLATION FAIL UPDATE)
                  AS SELECT avg(n) AS x FROM VALUES (1), (1), (3) AS t(n);
                CREATE MATERIALIZED VIEW large (x DECIMAL(6,2)) AS SELECT 1e4 AS x;
                """);

    RunResult result = project.run(RunOptions.defaults());

    assertThat(project.rows("mean")).containsExactly("1.67");
    assertThat(result.nodes())
        .filteredOn(NodeOutcome.Failed.class::isInstance)
        .singleElement()
        .satisfies(
            node ->
                assertThat(((NodeOutcome.Failed) node).error())
                    .hasMessageContaining("DECIMAL(6,2) cannot hold '10000.0'"));
  }
}
