package io.sluice.cli;

import static org.assertj.core.api.Assertions.assertThat;

import io.sluice.testing.TestPipeline;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Path;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class UnwritableRootTest {
  /** A file in the folder's place stops root too, which permissions do not. */
  @ParameterizedTest
  @ValueSource(strings = {"run", "reset"})
  void theCommandExitsWithOneAndNoStackTrace(String command, @TempDir Path folder) {
    TestPipeline project = new TestPipeline(folder);
    project.write("pipeline.yaml", "{name: p, nodes: [{name: a, source: {data: {id: [1]}}}]}");
    project.write(".sluice/system", "");
    StringWriter output = new StringWriter();

    int exitCode =
        Main.execute(
            new String[] {command, folder.toString()},
            new PrintWriter(output),
            new PrintWriter(output));

    assertThat(exitCode).isOne();
    assertThat(output.toString())
        .contains("[STORAGE_FAILED]", folder.resolve(".sluice/system").toString(), "--root")
        .doesNotContain("\tat ");
  }
}
