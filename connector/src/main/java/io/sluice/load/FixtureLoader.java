package io.sluice.load;

import io.sluice.error.DefinitionException;
import io.sluice.error.Suggestions;
import io.sluice.spec.Fixture;
import io.sluice.spec.Notice;
import io.sluice.spec.PipelineSpec;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.FileVisitOption;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Reads and checks the fixture files of a pipeline. It needs no Spark. */
public final class FixtureLoader {
  /** The folder beside a pipeline that holds them. */
  public static final String FOLDER = "tests";

  /** The key that lists a file's fixtures. */
  static final String KEY = "fixtures";

  private static final Fields.Keys FILE =
      new Fields.Keys("a fixture file", List.of(KEY, "pipeline"), Map.of());

  private final Problems problems = new Problems();
  private final List<Fixture> fixtures = new ArrayList<>();
  private final PipelineSpec pipeline;
  private final LoadRequest request;

  /**
   * The fixtures, in the order of their files and lines.
   *
   * @param place the file or folder that was read, as messages name it
   * @param notices the files that were passed over
   */
  public record Suite(Path place, List<Fixture> fixtures, List<Notice> notices) {}

  private FixtureLoader(PipelineSpec pipeline, LoadRequest request) {
    this.pipeline = pipeline;
    this.request = request;
    problems.hide(pipeline.secrets());
  }

  /**
   * Reads a file or folder, by default {@link #FOLDER} beside the pipeline.
   *
   * @throws DefinitionException with every error that the files have
   */
  public static Suite load(PipelineSpec pipeline, LoadRequest request, Optional<Path> given) {
    Path start = request.workingDirectory();
    Path usual =
        Files.isDirectory(start.resolve(request.pipeline()))
            ? request.pipeline().resolve(FOLDER)
            : request.pipeline().resolveSibling(FOLDER);
    YamlFile place = YamlFile.named(given.orElse(usual), start);
    FixtureLoader loader = new FixtureLoader(pipeline, request);
    loader.problems.runWithinLimits(
        () -> {
          if (Files.isDirectory(place.path())) {
            loader.filesUnder(place).forEach(loader::read);
          } else if (given.isPresent()) {
            loader.read(place);
          }
        });
    if (loader.problems.count() > 0) {
      throw loader.problems.toException();
    }
    return new Suite(place.shown(), List.copyOf(loader.fixtures), loader.problems.notices());
  }

  private List<YamlFile> filesUnder(YamlFile folder) {
    try (Stream<Path> all = Files.walk(folder.path(), FileVisitOption.FOLLOW_LINKS)) {
      return all.filter(path -> !Files.isDirectory(path))
          .map(folder.path()::relativize)
          .filter(path -> path.toString().matches("(?is).*\\.ya?ml") && !isHidden(path))
          .sorted()
          .map(path -> YamlFile.named(folder.shown().resolve(path), request.workingDirectory()))
          .toList();
    } catch (IOException | UncheckedIOException unreadable) {
      problems.invalid(
          folder.line(0),
          "the folder cannot be read: " + unreadable,
          "Check its links and permissions.");
      return List.of();
    }
  }

  private static boolean isHidden(Path path) {
    return IntStream.range(0, path.getNameCount())
        .anyMatch(part -> path.getName(part).toString().matches("(?s)[._].*"));
  }

  private void read(YamlFile file) {
    Yaml content =
        new Includes(problems).read(file, "Name a YAML file of fixtures, or a folder of them.");
    if (!isPlain(content)) {
      return;
    }
    if (!(content instanceof Yaml.Mapping keys)
        || keys.entries().stream().noneMatch(entry -> isKey(entry.key()))) {
      if (!(content instanceof Yaml.Refused)) {
        problems.invalid(
            content.location(),
            "the file has no '%s'".formatted(KEY),
            "List the tests under that key. A file or folder whose name starts with _ is not"
                + " read.");
      }
      return;
    }
    Fields fields = Fields.of(keys, FILE, problems).orElseThrow();
    Optional<Yaml.Text> other = fields.text("pipeline").filter(name -> !isChosen(name.text()));
    if (other.isPresent()) {
      problems.notice(
          other.get().location(),
          "passed over: it is for the pipeline '%s'".formatted(other.get().text()));
      return;
    }
    fields.required(KEY, "List at least one.");
    Set<String> names = new HashSet<>();
    for (Yaml item : fields.items(KEY)) {
      Optional<Fixture> fixture = new FixtureParser(pipeline, file, problems).parse(item);
      fixture.ifPresent(fixtures::add);
      if (fixture.isPresent() && !names.add(fixture.get().node() + "\n" + fixture.get().name())) {
        problems.invalid(
            item.location(),
            "the file has two fixtures of this node named '%s'".formatted(fixture.get().name()),
            "Give each its own name.");
      }
    }
  }

  private static boolean isKey(String key) {
    return key.equalsIgnoreCase(KEY) || Suggestions.slipFor(key, List.of(KEY)).isPresent();
  }

  private boolean isChosen(String name) {
    return name.equals(pipeline.name()) || request.selection().pipeline().equals(Optional.of(name));
  }

  /** Rows are taken as they are written, so nothing in the file is expanded. */
  private boolean isPlain(Yaml value) {
    if (value instanceof Yaml.Include) {
      problems.invalid(
          value.location(),
          "a fixture file has no includes",
          "Share rows through a .csv file, or an anchor.");
      return false;
    }
    Stream<Yaml> parts =
        value instanceof Yaml.Mapping map
            ? map.entries().stream().map(Yaml.Entry::value)
            : value instanceof Yaml.Sequence list ? list.items().stream() : Stream.empty();
    return parts.allMatch(this::isPlain);
  }
}
