package io.sluice.cli.output;

import static org.assertj.core.api.Assertions.assertThat;

import io.sluice.error.ErrorCode;
import io.sluice.error.PipelineException;
import org.junit.jupiter.api.Test;

class TracebackLinesTest {
  @Test
  void aFailedNodeShowsEachLineOfItsTraceback() {
    PipelineException error =
        new PipelineException(ErrorCode.PYTHON_FAILED, "Oh.", "Correct it.\n  File a.py\n    f()");

    assertThat(RunReport.describe("node", error).lines())
        .containsExactly("node: [PYTHON_FAILED] Oh.", "  Correct it.", "  File a.py", "    f()");
  }
}
