package io.sluice;

import static org.assertj.core.api.Assertions.assertThat;

import io.sluice.error.ErrorCode;
import io.sluice.spec.ReadOptions;
import io.sluice.spec.SinkOptions;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** The reference pages are generated from the code. {@code -Ddocs.update} writes them anew. */
class ReferencePagesTest {
  private static final String GENERATED =
      "<!-- Generated: mvn test -Dtest=ReferencePagesTest -Ddocs.update -->\n";

  @Test
  void optionsPageMatchesTheDeclarations() throws IOException {
    StringBuilder page =
        new StringBuilder(GENERATED)
            .append(
                """
                # Options

                Keys and fixed values ignore case. An unknown key or a bad value is refused before any task
                runs, with the nearest valid one. In a pipeline file, nested YAML becomes dotted keys.
                """);
    for (SinkOptions.Group group :
        Stream.concat(SinkOptions.GROUPS.stream(), ReadOptions.GROUPS.stream()).toList()) {
      page.append(
          "\n## %s\n\n| option | takes | default | meaning |\n|---|---|---|---|\n"
              .formatted(group.title()));
      group
          .options()
          .forEach(
              option ->
                  page.append(
                      "| `%s` | %s | %s | %s |\n"
                          .formatted(
                              option.key(),
                              option.accepts(),
                              option.defaultText(),
                              option.description())));
    }

    assertPage("options.md", page);
  }

  @Test
  void errorsPageMatchesTheCodes() throws IOException {
    StringBuilder page =
        new StringBuilder(GENERATED)
            .append(
                """
                # Errors

                Sluice throws `io.sluice.error.PipelineException`. Its message starts with a stable code,
                which `code()` also returns, and then gives the place, the bad value and the way out. An
                error of your own query passes through as Spark raised it.

                | code | meaning |
                |---|---|
                """);
    Arrays.stream(ErrorCode.values())
        .forEach(code -> page.append("| `%s` | %s |\n".formatted(code, code.meaning())));

    assertPage("errors.md", page);
  }

  private static void assertPage(String name, CharSequence expected) throws IOException {
    Path page = Path.of("..", "docs", name);
    if (System.getProperty("docs.update") != null) {
      Files.writeString(page, expected);
    }
    assertThat(page).content(StandardCharsets.UTF_8).isEqualToNormalizingNewlines(expected);
  }
}
