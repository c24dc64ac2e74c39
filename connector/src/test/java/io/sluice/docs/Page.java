package io.sluice.docs;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** One page of the manual, split into its prose and its fenced blocks. */
record Page(Path file, List<String> prose, List<Block> blocks) {
  static final Path REPOSITORY = Path.of("..").toAbsolutePath().normalize();

  private static final Pattern FENCE = Pattern.compile("( *)(```+|~~~+) *(\\S*) *(.*)");

  /**
   * The text between two fences.
   *
   * @param remark what follows the language on the opening fence
   */
  record Block(Path page, int line, String language, String remark, String text) {
    /**
     * No test reaches a server or stops the shared Spark; {@code no-run} marks any other obstacle.
     */
    boolean runs() {
      return !remark.equals("no-run") && !has("://|jdbc|bootstrap\\.servers|spark\\.stop");
    }

    boolean has(String pattern) {
      return Pattern.compile(pattern, Pattern.MULTILINE).matcher(text).find();
    }

    @Override
    public String toString() {
      return REPOSITORY.relativize(page) + ":" + line;
    }
  }

  /** The README first. */
  static List<Page> all() {
    try (Stream<Path> docs = Files.walk(REPOSITORY.resolve("docs"))) {
      return Stream.concat(
              Stream.of(REPOSITORY.resolve("README.md")),
              docs.filter(file -> file.toString().endsWith(".md")).sorted())
          .map(Page::read)
          .toList();
    } catch (IOException failure) {
      throw new UncheckedIOException(failure);
    }
  }

  static List<Block> blocksIn(String... languages) {
    return all().stream()
        .flatMap(page -> page.blocks().stream())
        .filter(block -> List.of(languages).contains(block.language()))
        .toList();
  }

  static Page read(Path file) {
    List<String> lines = textOf(file).lines().toList();
    List<String> prose = new ArrayList<>();
    List<Block> blocks = new ArrayList<>();
    int next = 0;
    while (next < lines.size()) {
      Matcher fence = FENCE.matcher(lines.get(next++));
      if (fence.matches()) {
        List<String> body =
            lines.stream()
                .skip(next)
                .takeWhile(line -> !line.strip().equals(fence.group(2)))
                .toList();
        assertThat(next + body.size()).as("the end of %s:%d", file, next).isLessThan(lines.size());
        String text = String.join("\n", body).indent(-fence.group(1).length());
        blocks.add(new Block(file, next, fence.group(3), fence.group(4), text));
        next += body.size() + 1;
      } else {
        prose.add(lines.get(next - 1));
      }
    }
    return new Page(file, prose, blocks);
  }

  static String textOf(Path file) {
    try {
      return Files.readString(file);
    } catch (IOException failure) {
      throw new UncheckedIOException(failure);
    }
  }

  @Override
  public String toString() {
    return REPOSITORY.relativize(file).toString();
  }
}
