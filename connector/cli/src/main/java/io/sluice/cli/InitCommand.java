package io.sluice.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static java.nio.file.StandardOpenOption.CREATE_NEW;

import io.sluice.cli.output.Shell;
import io.sluice.cli.output.UsageException;
import io.sluice.error.Refusals;
import io.sluice.report.Texts;
import java.io.IOException;
import java.io.InputStream;
import java.io.PrintWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.commons.io.FileUtils;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

/** {@code sluice init}. */
@Command(
    name = "init",
    description = "Write a small pipeline with data and a test. No file is overwritten.",
    footer = {"%nExample:", "  sluice init shop"})
final class InitCommand implements Runnable {
  private static final String PIPELINE = "pipeline.yaml";
  private static final String SCHEMA = "pipeline.schema.json";
  private static final String IGNORE = ".gitignore";
  private static final List<String> FILES =
      List.of(PIPELINE, SCHEMA, "landing/orders/monday.csv", "tests/orders.yaml");

  /** A new pipeline.yaml would come before each of these. */
  private static final List<String> OTHER_PIPELINES =
      List.of(
          "pipeline.yml",
          "stack.yaml",
          "stack.yml",
          "lhp.yaml",
          "spark-pipeline.yaml",
          "spark-pipeline.yml");

  @Spec CommandSpec command = CommandSpec.create();

  @Parameters(index = "0", paramLabel = "DIR", description = "The folder; it is made if missing.")
  Path folder = Path.of("");

  @Override
  public void run() {
    checkIsFree();
    PrintWriter out = command.commandLine().getOut();
    boolean hasIgnore = exists(IGNORE);
    List<String> files =
        hasIgnore ? FILES : Stream.concat(FILES.stream(), Stream.of(IGNORE)).toList();
    write(files);
    files.forEach(file -> out.println("Wrote " + Texts.visible(folder.resolve(file).toString())));
    if (hasIgnore) {
      out.println("Kept your .gitignore; add .sluice/ to it, which will hold the tables.");
    }
    PipelineArguments pipeline = new PipelineArguments();
    pipeline.pipeline = folder;
    out.printf("%nNext:%n");
    Stream.of(
            pipeline.command("validate"),
            pipeline.command("test"),
            pipeline.command("run"),
            pipeline.command("sql") + " \"SELECT * FROM sales\"",
            pipeline.command("report")
                + " --output "
                + Shell.quoted(folder.resolve("report.html").toString()),
            pipeline.command("quarantine list"))
        .forEach(next -> out.println("  " + Texts.visible(next)));
  }

  private void checkIsFree() {
    if (Files.exists(folder) && !Files.isDirectory(folder)) {
      throw new UsageException(
          "'%s' is a file. Name a folder: %s init DIR".formatted(folder, Shell.program()));
    }
    Optional<String> taken =
        Stream.of(FILES, OTHER_PIPELINES, sqlFiles())
            .flatMap(List::stream)
            .filter(this::exists)
            .findFirst();
    if (taken.isPresent()) {
      throw new UsageException(
          "'%s' exists already, so nothing was written. Name a new folder: %s init DIR"
              .formatted(folder.resolve(taken.get()), Shell.program()));
    }
  }

  /** A folder of these is a pipeline too. */
  private List<String> sqlFiles() {
    String[] names =
        folder.toAbsolutePath().toFile().list((parent, name) -> name.matches("(?is).*\\.sql"));
    return names == null ? List.of() : Stream.of(names).sorted().toList();
  }

  private boolean exists(String file) {
    return Files.exists(folder.resolve(file), NOFOLLOW_LINKS);
  }

  /** All or none, so that a second try is not refused for what the first one left. */
  private void write(List<String> files) {
    List<Path> written = new ArrayList<>();
    try {
      for (String file : files) {
        Path path = folder.resolve(file).toAbsolutePath();
        FileUtils.createParentDirectories(path.toFile());
        written.add(Files.writeString(path, contentOf(file), CREATE_NEW));
      }
    } catch (IOException refused) {
      written.forEach(path -> FileUtils.deleteQuietly(path.toFile()));
      throw Refusals.ofFile(
          "write the pipeline to", folder, refused, "Name a folder that you can write to.");
    }
  }

  private String contentOf(String file) throws IOException {
    String resource =
        switch (file) {
          case SCHEMA -> "/io/sluice/" + SCHEMA;
          case IGNORE -> "starter/gitignore"; // Maven leaves a .gitignore out of the jar.
          default -> "starter/" + file;
        };
    try (InputStream bytes =
        Objects.requireNonNull(InitCommand.class.getResourceAsStream(resource))) {
      String text = new String(bytes.readAllBytes(), UTF_8);
      String name = String.valueOf(folder.toAbsolutePath().normalize().getFileName());
      return file.equals(PIPELINE) && name.matches("(?i)(?!null$)[a-z][\\w-]*")
          ? text.replace("name: starter", "name: " + name)
          : text;
    }
  }
}
