package io.sluice.docs;

import static org.assertj.core.api.Assertions.assertThat;

import io.sluice.cli.Main;
import io.sluice.docs.Page.Block;
import java.io.IOException;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import picocli.CommandLine;

/** Checks commands without running them: Sluice's with its own parser, and what the others name. */
final class ShellExamples {
  private static final Pattern WORD =
      Pattern.compile("#.*|&&|[|;\n]|(?:\"[^\"]*\"|'[^']*'|[^\\s\"'|;])+");
  private static final Pattern SUBSTITUTION = Pattern.compile("\\$\\(([^()]*)\\)");
  private static final Pattern FILE =
      Pattern.compile("@?((?:bin|config|examples|docs|\\.ci)/(?!.*(?:target/|\\.sluice|[*:])).*)");
  private static final String POMS =
      Stream.of("", "connector", "connector/parent", "examples", "it-tests")
          .map(module -> Page.textOf(Page.REPOSITORY.resolve(module).resolve("pom.xml")))
          .collect(Collectors.joining());

  private ShellExamples() {}

  static void check(Block block) throws IOException, InterruptedException {
    Process syntax =
        new ProcessBuilder("bash", "-n", "-c", block.text()).redirectErrorStream(true).start();
    assertThat(syntax.getInputStream()).isEmpty();
    assertThat(syntax.waitFor()).isZero();

    String text = block.text().replace("\\\n", " ");
    // A substitution is a command of its own. Where it stood, --jars finds a file that exists.
    String inner =
        SUBSTITUTION
            .matcher(text)
            .results()
            .map(found -> found.group(1) + "\n")
            .collect(Collectors.joining());
    List<String> words = new ArrayList<>();
    for (MatchResult word :
        WORD.matcher(inner + SUBSTITUTION.matcher(text).replaceAll("pom.xml")).results().toList()) {
      if (word.group().matches("&&|[|;\n&]|\\d?>.*")) {
        checkCommand(words);
        words.clear();
      } else if (!word.group().startsWith("#")) {
        words.add(word.group().replaceAll("\"([^\"]*)\"|'([^']*)'", "$1$2"));
      }
    }
  }

  /** The classes and versions that any block names. */
  static void checkNames(Block block) {
    for (String name : groupsOf("\\b(io\\.sluice(?:\\.[a-z]+)*\\.[A-Z]\\w+)", block.text())) {
      assertThat(
              Stream.of(
                  "connector/base",
                  "connector/spark",
                  "connector/runner",
                  "connector/cli",
                  "examples"))
          .as(name)
          .anyMatch(
              module ->
                  Files.exists(
                      Page.REPOSITORY.resolve(
                          "%s/src/main/java/%s.java".formatted(module, name.replace('.', '/')))));
    }
    for (String version :
        groupsOf(
            "(?:sluice|delta-spark)[\\w.]*[-:](\\d+\\.\\d+\\.\\d+(?:-SNAPSHOT)?)", block.text())) {
      assertThat(POMS.contains(">" + version + "<"))
          .as("the build has version %s", version)
          .isTrue();
    }
  }

  private static void checkCommand(List<String> words) {
    for (int index = 0; index < words.size(); index++) {
      String word = words.get(index);
      Matcher file = FILE.matcher(word.replaceFirst("^\\w+=", ""));
      if (file.matches()) {
        assertThat(Page.REPOSITORY.resolve(file.group(1))).exists();
      }
      if (words.get(0).equals("mvn") && word.startsWith("-P")) {
        for (String profile : word.substring(2).split(",", -1)) {
          assertThat(POMS.contains("<id>" + profile + "</id>")).as("profile %s", profile).isTrue();
        }
      }
      if (startsSluice(words, index)) {
        new CommandLine(Main.class)
            .setCaseInsensitiveEnumValuesAllowed(true)
            .parseArgs(words.stream().skip(index + 1L).toArray(String[]::new));
      }
    }
  }

  /** The launcher, or the jar as the application of spark-submit. */
  private static boolean startsSluice(List<String> words, int index) {
    if (words.stream().limit(index).allMatch(word -> word.matches("\\w+=.*"))) {
      return words.get(index).matches("(.*/)?sluice");
    }
    return words.get(0).endsWith("spark-submit")
        && words.get(index).matches(".*sluice_.*\\.jar")
        && !words.get(index - 1).equals("--jars")
        && !words.contains("--class");
  }

  private static List<String> groupsOf(String pattern, String text) {
    return Pattern.compile(pattern).matcher(text).results().map(found -> found.group(1)).toList();
  }
}
