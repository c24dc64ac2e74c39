package io.sluice.frontend;

import static org.assertj.core.api.Assertions.assertThat;

import io.sluice.definition.LoadRequest;
import io.sluice.definition.fixture.FixtureLoader;
import io.sluice.error.DefinitionException;
import io.sluice.testing.Fuzz;
import io.sluice.testing.TestPipeline;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.commons.lang3.StringUtils;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Any definition loads, or is refused with a file and a line. */
@Tag("slow")
class DefinitionFuzzTest {
  private static final Path EXAMPLES = Path.of("../examples");
  private static final Path SEEDS = Path.of("definitions/src/test/resources/fuzz");
  private static final Pattern LISTS_FOLDERS = Pattern.compile("!use|!extend|!update|libraries");

  @TempDir Path directory;

  @Test
  void nativePipelines() throws InterruptedException {
    fuzz(
        "native",
        250,
        SEEDS.resolve("steps"),
        SEEDS.resolve("endpoints"),
        SEEDS.resolve("stack"),
        EXAMPLES.resolve("shop"),
        EXAMPLES.resolve("flights"),
        EXAMPLES.resolve("customers"),
        EXAMPLES.resolve("landing"));
  }

  @Test
  void fixtures() throws InterruptedException {
    fuzz(
        "fixtures",
        80,
        Path.of("cli/src/main/resources/io/sluice/cli/starter"),
        SEEDS.resolve("fixtures"));
  }

  @Test
  void plumberProjects() throws InterruptedException {
    fuzz("Plumber", 80, EXAMPLES.resolve("plumber"), SEEDS.resolve("plumber"));
  }

  @Test
  void sqlPipelines() throws InterruptedException {
    fuzz("DLT", 160, EXAMPLES.resolve("dlt"), SEEDS.resolve("dlt"), SEEDS.resolve("notebooks"));
  }

  private void fuzz(String name, int rounds, Path... seeds) throws InterruptedException {
    Map<TestPipeline, Map<String, String>> projects = new LinkedHashMap<>();
    for (Path seed : seeds) {
      TestPipeline project = new TestPipeline(directory.resolve(projects.size() + "/p"));
      Map<String, String> files = Fuzz.filesOf(seed);
      files.keySet().removeIf(file -> file.matches("(data|landing|inbox|later)/.*"));
      files.forEach(project::write);
      load(project);
      projects.put(project, files);
    }
    Map<String, String> before = Fuzz.filesOf(directory);

    Fuzz.run(
        name,
        rounds,
        before.values(),
        mutator -> {
          TestPipeline project = mutator.oneOf(List.copyOf(projects.keySet()));
          Map<String, String> files = projects.get(project);
          // A longer file is chosen more often.
          String file =
              mutator.oneOf(
                  files.keySet().stream()
                      .flatMap(
                          each ->
                              Collections.nCopies(1 + files.get(each).length() / 200, each)
                                  .stream())
                      .toList());
          String original = files.get(file);
          String text = confined(mutator.mutate(original), files);
          return new Fuzz.Case(
              file + ": " + difference(original, text),
              () -> {
                try {
                  Files.write(
                      project.folder().resolve(file), text.getBytes(StandardCharsets.UTF_8));
                  return isAccepted(project);
                } finally {
                  project.write(file, original);
                }
              });
        });

    assertThat(Fuzz.filesOf(directory)).isEqualTo(before);
    assertThat(projects.keySet())
        .noneMatch(project -> Files.exists(project.folder().resolve(".sluice")));
  }

  /** Without separators, no include or library can name a folder outside the temporary one. */
  private static String confined(String text, Map<String, String> files) {
    return Stream.concat(Stream.of(text), files.values().stream())
            .anyMatch(each -> LISTS_FOLDERS.matcher(each).find())
        ? text.replaceAll("[/\\\\]", "")
        : text;
  }

  private static boolean isAccepted(TestPipeline project) {
    try {
      load(project);
      return true;
    } catch (DefinitionException refused) {
      assertThat(refused.problems())
          .isNotEmpty()
          .allSatisfy(
              problem -> {
                assertThat(problem.file()).isNotBlank();
                assertThat(problem.line()).isNotNegative();
                assertThat(problem.description()).isNotBlank();
              });
      assertThat(refused.getMessage()).doesNotContain("hunter");
      return false;
    }
  }

  private static void load(TestPipeline project) {
    LoadRequest request =
        project.request(
            Map.of(),
            Map.of("SLUICE_SECRET_VAULT_KEY", "hunter'\"`${x}../2"),
            new LoadRequest.Selection(
                Optional.empty(),
                Optional.of("prd")
                    .filter(any -> Files.exists(project.folder().resolve("stack.yaml"))),
                List.of()),
            LoadRequest.SecretSources.NONE);
    FixtureLoader.load(PipelineLoader.load(request, Map.of()), request, Optional.empty());
  }

  private static String difference(String original, String text) {
    int start = Math.max(0, StringUtils.indexOfDifference(original, text));
    int end =
        text.length()
            - Math.max(
                0,
                StringUtils.indexOfDifference(
                    StringUtils.reverse(original), StringUtils.reverse(text)));
    return StringUtils.substring(text, Math.max(0, start - 60), Math.max(start, end) + 40);
  }
}
