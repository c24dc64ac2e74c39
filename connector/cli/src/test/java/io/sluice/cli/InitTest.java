package io.sluice.cli;

import static org.assertj.core.api.Assertions.assertThat;

import io.sluice.cli.FixtureProject.Outcome;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class InitTest {
  private FixtureProject project;

  @BeforeEach
  void open(@TempDir Path base) {
    project = new FixtureProject(base);
  }

  @Test
  void theStarterIsValidLinksItsSchemaAndPassesItsFixtures() {
    Outcome init = project.execute("init");

    assertThat(init.exitCode()).isZero();
    assertThat(init.text())
        .contains("Wrote pipeline.yaml", "  sluice test shop\n", "  sluice run shop\n");
    assertThat(project.folder().resolve("pipeline.yaml"))
        .content()
        .startsWith("# yaml-language-server: $schema=./pipeline.schema.json\n");
    assertThat(project.folder().resolve("pipeline.schema.json"))
        .hasSameBinaryContentAs(
            Path.of("definitions/src/main/resources/io/sluice/pipeline.schema.json"));
    assertThat(project.execute("validate").text()).startsWith("shop is valid: 2 nodes.");
    assertThat(project.test())
        .isEqualTo(
            new Outcome(
                0,
                """
                ok      orders: bad orders are quarantined
                ok      sales: revenue adds up by product

                2 passed, 0 failed.
                """));
    assertThat(project.folder().resolve(".sluice")).doesNotExist();
  }

  @ParameterizedTest
  @ValueSource(
      strings = {"pipeline.yaml", "tests/orders.yaml", "stack.yaml", "lhp.yaml", "gold.sql"})
  void nothingIsOverwrittenAndNoOtherPipelineIsHidden(String file) {
    project.write(file, "mine");

    Outcome init = project.execute("init");

    assertThat(init.exitCode()).isEqualTo(2);
    assertThat(init.text()).hasLineCount(1).contains("'%s' exists already".formatted(file));
    assertThat(project.folder().resolve(file)).hasContent("mine");
    assertThat(project.folder().toFile().list()).hasSize(1);
  }

  @Test
  void anIgnoreFileIsKept() {
    project.write(".gitignore", "mine");

    assertThat(project.execute("init").text()).contains("Kept your .gitignore");
    assertThat(project.folder().resolve(".gitignore")).hasContent("mine");
  }

  @Test
  void aFailedWriteLeavesNothingThatWouldRefuseASecondTry() throws IOException {
    project.write("tests", "a file, where a folder must go");

    Outcome failed = project.execute("init");
    Files.delete(project.folder().resolve("tests"));

    assertThat(failed.exitCode()).isEqualTo(1);
    assertThat(failed.text()).contains("Cannot write the pipeline");
    assertThat(project.execute("init").exitCode()).isZero();
  }
}
