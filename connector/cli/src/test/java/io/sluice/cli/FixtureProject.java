package io.sluice.cli;

import io.sluice.testing.TestPipeline;
import io.sluice.testing.TestSpark;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;
import picocli.CommandLine;

/** A pipeline's folder with fixtures, and the command {@code test} on the tests' own session. */
record FixtureProject(Path base) {
  /** What a command gave. Paths in its text start at the pipeline's folder. */
  record Outcome(int exitCode, String text) {}

  Path folder() {
    return base.resolve("shop");
  }

  void write(String file, String text) {
    new TestPipeline(folder()).write(file, text);
  }

  /** The first node is on line 3. */
  void nodes(String nodes) {
    write("pipeline.yaml", "name: p\nnodes:\n" + nodes);
  }

  /** The file tests/t.yaml, in which the first fixture is on line 2. */
  void fixtures(String fixtures) {
    write("tests/t.yaml", "fixtures:\n" + fixtures);
  }

  Outcome test(String... options) {
    TestCommand command = new TestCommand();
    StringWriter text = new StringWriter();
    new CommandLine(command)
        .setOut(new PrintWriter(text))
        .setErr(new PrintWriter(text))
        .parseArgs(withFolder(Stream.empty(), options));
    try {
      Path scratch = Files.createTempDirectory(base, "scratch");
      return outcome(command.run(TestSpark.session(), command.load(scratch)), text);
    } catch (IOException failure) {
      throw new UncheckedIOException(failure);
    }
  }

  /** Through the entry point, for a command that ends before Spark would start. */
  Outcome execute(String command, String... options) {
    StringWriter text = new StringWriter();
    PrintWriter both = new PrintWriter(text);
    return outcome(Main.execute(withFolder(Stream.of(command), options), both, both), text);
  }

  private String[] withFolder(Stream<String> before, String... options) {
    return Stream.concat(Stream.concat(before, Stream.of(folder().toString())), Stream.of(options))
        .toArray(String[]::new);
  }

  private Outcome outcome(int exitCode, StringWriter text) {
    return new Outcome(
        exitCode,
        text.toString()
            .replace(folder() + "/", "")
            .replace(base + "/", "")
            .replaceAll(" \\(\\d+\\.\\d s\\)", ""));
  }
}
