package io.sluice.cli;

import io.sluice.error.ErrorCode;
import io.sluice.error.Refusals;
import io.sluice.report.History;
import io.sluice.report.Report;
import io.sluice.spec.PipelineSpec;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.util.Objects;
import java.util.UUID;
import org.apache.spark.sql.SparkSession;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;

/** {@code sluice report}. */
@Command(
    name = "report",
    description =
        "Write a run's lineage, counts, rules and errors as one HTML file that works offline.",
    footer = {"%nExample:", "  sluice report shop --output shop.html --samples 10"})
final class ReportCommand implements Runnable {
  private static final int MOST_SAMPLES = 1000;

  @Mixin PipelineArguments arguments = new PipelineArguments();
  @Spec CommandSpec command = CommandSpec.create();

  @Option(
      names = "--output",
      required = true,
      paramLabel = "FILE",
      description = "The file to write.")
  Path output = Path.of("");

  @Option(
      names = "--samples",
      paramLabel = "N",
      description =
          "Show each node's N newest quarantined rows, and the values that errors quote. Default:"
              + " 0, which shows neither.")
  int samples;

  @Option(
      names = "--run",
      paramLabel = "ID",
      description =
          "Show this run, reset or replay: last, or the start of its id. Default: the latest run.")
  @Nullable String run;

  @Option(
      names = "--limit",
      paramLabel = "N",
      description = "How many runs the charts cover. Default: 30.")
  int limit = 30;

  @Override
  public void run() {
    if (samples < 0 || samples > MOST_SAMPLES) {
      throw new UsageException("--samples takes a number from 0 to %d.".formatted(MOST_SAMPLES));
    }
    if (limit < 1) {
      throw new UsageException("--limit takes a number from 1 up.");
    }
    checkOutput();
    PipelineSpec pipeline = arguments.load();
    LookBack.with(pipeline, arguments, session -> write(session, pipeline));
  }

  void write(SparkSession session, PipelineSpec pipeline) {
    History history = new History(session, pipeline);
    String id =
        run == null
            ? history.runs().stream()
                .findFirst()
                .orElseThrow(() -> RunChoice.noRuns(pipeline, arguments))
            : RunChoice.find(run, history, pipeline, arguments);
    try {
      save(
          Report.of(session, pipeline, history, id, limit, samples)
              .getBytes(StandardCharsets.UTF_8));
    } catch (IOException refused) {
      throw new Refusals(output.toString())
          .of(ErrorCode.STORAGE_FAILED, refused.toString(), "Choose another --output.", refused);
    }
    command
        .commandLine()
        .getErr()
        .println(TextTable.printable("Wrote " + output.toAbsolutePath().normalize()));
  }

  /** A slip must not cost a definition or a file of data. */
  private void checkOutput() {
    if (Files.isDirectory(output)) {
      throw RunChoice.refusal(
          "--output '%s' is a folder. Name a file, such as %s."
              .formatted(output, output.resolve("report.html")));
    }
    if (Files.isRegularFile(output)) {
      try (InputStream known = Files.newInputStream(output)) {
        String start =
            new String(known.readNBytes(Report.DOCTYPE.length()), StandardCharsets.UTF_8);
        if (!start.isEmpty()
            && !start.equalsIgnoreCase(Report.DOCTYPE)
            && !output.toString().matches("(?is).*\\.html?")) {
          throw RunChoice.refusal(
              "--output '%s' exists and is not HTML. Name another file, or remove it."
                  .formatted(output));
        }
      } catch (IOException refused) {
        throw RunChoice.refusal(
            "--output '%s' cannot be opened: %s. Name another file.".formatted(output, refused));
      }
    }
  }

  /** A browser or a web server sees the old report or the new one. */
  private void save(byte[] page) throws IOException {
    if (Files.exists(output) && !Files.isRegularFile(output)) {
      Files.write(output, page); // A pipe or a device, which a move would replace.
      return;
    }
    Path file = Files.exists(output) ? output.toRealPath() : output.toAbsolutePath();
    Path folder = Objects.requireNonNull(file.getParent());
    if (!Files.isDirectory(folder)) {
      Files.createDirectories(folder);
    }
    Path draft = file.resolveSibling("." + UUID.randomUUID() + ".tmp");
    try {
      Files.write(draft, page, StandardOpenOption.CREATE_NEW);
      Files.move(draft, file, StandardCopyOption.ATOMIC_MOVE);
    } finally {
      Files.deleteIfExists(draft);
    }
  }
}
