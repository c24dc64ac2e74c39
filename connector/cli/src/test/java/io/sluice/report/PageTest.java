package io.sluice.report;

import static org.assertj.core.api.Assertions.assertThat;

import io.sluice.pipeline.PipelineSpec;
import io.sluice.testing.TestPipeline;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class PageTest {
  @TempDir Path folder;

  @Test
  void usersTextIsNeverMarkup() {
    assertThat(Pages.withMarkupEverywhere())
        .contains("&lt;img src=x onerror=alert(1)&gt;")
        .doesNotContain("<img", "\u202e")
        .containsOnlyOnce("</script>");
  }

  @Test
  void nodesThatCameOrWentSinceTheRunAreBothShown() {
    TestPipeline project = new TestPipeline(folder);
    RunRecord run =
        Pages.run(project.withNodes("- {name: before, source: {table_name: s}}"), 0, "", "");
    PipelineSpec today =
        project.withNodes(
            "- {name: after, source: {table_name: t}, sinks: [{table_name: t, mode: append}]}");

    assertThat(Pages.render(today, List.of(run), Optional.empty()))
        .contains("after: not selected", ">before<", "The definition no longer has this node.");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
          EXPECTATION_FAILED | Cannot write to 't': rule 'r' (a > 0) failed for 2 rows and tolerates 0; one is a=-7. | Cannot write to 't': rule 'r' (a > 0) failed for 2 rows and tolerates 0.
          EXPECTATION_FAILED | Cannot read 'v': rule 'r' (a > 0) failed for a row with a=-7.                         | Cannot read 'v': rule 'r' (a > 0) failed for a row.
          EXPECTATION_FAILED | Cannot write to 't': rule 'r' (min(a) > 0) failed for the input of 2 rows: it is -7.  | Cannot write to 't': rule 'r' (min(a) > 0) failed for the input of 2 rows.
          VALUE_INVALID      | Cannot write to 't': -7 does not fit.                        | Cannot write to 't'. A value would change if it were stored in its column.
          SOURCE_FAILED      | Cannot read 'f.csv': line 3 has a value that is no DATE: -7. | Cannot read 'f.csv': line 3 has a value that is no DATE.
          SOURCE_FAILED      | Cannot read 'f.csv': its header (-7) has none of them.       | Cannot read 'f.csv': its header does not fit the schema.
          QUERY_FAILED       | [CAST_INVALID_INPUT] The value '-7x' cannot be cast.         | [CAST_INVALID_INPUT]
          QUERY_FAILED       | [UNRESOLVED_COLUMN.WITH_SUGGESTION] There is no `qyt`.       | [UNRESOLVED_COLUMN.WITH_SUGGESTION] There is no `qyt`.
          """)
  void errorsLoseTheValuesOfRowsAndNothingElse(String code, String problem, String shown) {
    assertThat(RowValues.without(new RunError(code, problem, "", Optional.empty(), false)))
        .isEqualTo(shown);
  }
}
