package io.sluice.frontend.plumber;

import io.sluice.definition.secret.SecretUses;
import io.sluice.definition.yaml.DefinitionPaths;
import io.sluice.definition.yaml.Includes;
import io.sluice.definition.yaml.LoadBudget;
import io.sluice.definition.yaml.Problems;
import io.sluice.definition.yaml.Yaml;
import io.sluice.definition.yaml.YamlFile;
import io.sluice.definition.yaml.YamlReader;
import io.sluice.error.Limit;
import io.sluice.error.Location;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.regex.PatternSyntaxException;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The files of a Lakehouse Plumber project. Every path starts at the folder of its lhp.yaml. */
final class PlumberFiles {
  private static final Pattern WILDCARD =
      Pattern.compile("(?:\\*\\*/)++|\\*+|\\?|\\[!?\\w[\\w-]*]|.", Pattern.DOTALL);

  private final Map<String, Yaml> parsed = new HashMap<>();
  private final YamlFile project;
  private final Path folder;
  private final Includes reader;
  private final Problems problems;

  PlumberFiles(YamlFile project, Problems problems) {
    this.project = project;
    this.folder = project.path().resolveSibling(".").normalize();
    this.reader = new Includes(problems);
    this.problems = problems;
  }

  Path realFolder() {
    return new YamlFile(project.shown(), folder, List.of()).realFolder(problems);
  }

  boolean has(String path) {
    return Files.isRegularFile(folder.resolve(path));
  }

  /** The YAML files under a folder, in order. Hidden folders are left out. */
  List<String> yamlUnder(String start) {
    YamlFile top =
        new YamlFile(project.shown().resolveSibling(start), folder.resolve(start), List.of());
    if (!Files.isDirectory(top.path())) {
      return List.of();
    }
    return top.filesBelow(name -> name.startsWith("."), problems).stream()
        .map(file -> Path.of(start).resolve(file).toString().replace('\\', '/'))
        .filter(path -> path.endsWith(".yaml") || path.endsWith(".yml"))
        .sorted()
        .toList();
  }

  /** As in Plumber, a star also matches a slash, and a plain name matches in any folder. */
  Predicate<String> matching(List<Yaml.Text> globs) {
    List<Pattern> patterns = new ArrayList<>();
    for (Yaml.Text glob : globs) {
      LoadBudget.require(Limit.PATH, glob.text().length(), glob.location());
      try {
        patterns.add(Pattern.compile(regex(glob.text())));
      } catch (PatternSyntaxException invalid) {
        problems.invalid(
            glob.location(),
            "'%s' is no pattern".formatted(glob.text()),
            "Write a range as [a-z].");
      }
    }
    return path -> patterns.stream().anyMatch(pattern -> pattern.matcher(path).matches());
  }

  /** The documents of a file that was found, each a map. */
  List<Yaml.Mapping> documents(String path) {
    return documents(path, text -> true);
  }

  /** None, and no error in its YAML, if the file's text is not wanted. */
  List<Yaml.Mapping> documents(String path, Predicate<String> wanted) {
    YamlFile file = project.sibling(path);
    return reader.text(file, file.line(0)) instanceof Yaml.Text text && wanted.test(text.text())
        ? parse(file, text).stream()
            .flatMap(document -> problems.mapping(document, "the file").stream())
            .toList()
        : List.of();
  }

  /** A YAML or JSON file that a value names. */
  Yaml yaml(Yaml.Text path) {
    Yaml known = parsed.get(path.text());
    if (known != null) {
      problems.budget().spendOn(known);
      return known;
    }
    Optional<YamlFile> file = locate(path);
    if (file.isEmpty() || !(reader.text(file.get(), path.location()) instanceof Yaml.Text text)) {
      return new Yaml.Refused(path.location());
    }
    // JSON may be indented with tabs, and has none inside its strings.
    List<Yaml> documents =
        parse(
            file.get(),
            path.text().endsWith(".json") ? text.withText(text.text().replace('\t', ' ')) : text);
    Yaml content =
        documents.size() > 1
            ? problems.refuse(
                documents.get(1).location(),
                "the file has a second document",
                "Only a file of flowgroups may have several.")
            : documents.stream().findFirst().orElse(new Yaml.Null(text.location()));
    parsed.put(path.text(), content);
    return content;
  }

  /** Reports nothing if there is no such file. */
  Optional<Path> existing(Yaml.Text path) {
    return locate(path)
        .filter(file -> Files.isRegularFile(file.path()))
        .map(file -> realFolder().resolve(folder.relativize(file.path().normalize())).normalize());
  }

  Optional<Yaml.Text> text(Yaml.Text path) {
    return locate(path)
        .map(file -> reader.text(file, path.location()))
        .flatMap(content -> problems.text(content, "the file"));
  }

  /** YAML inside a value. All its parts are on that value's line. */
  Yaml inline(Yaml.Text value) {
    Problems unused = new Problems();
    try {
      Yaml content = new YamlReader(project, unused).read(value.text());
      problems.budget().spendOn(content);
      return unused.count() == 0
          ? moved(content, value.location())
          : new Yaml.Refused(value.location());
    } catch (LoadBudget.Spent spent) {
      throw spent.at(value.location());
    }
  }

  private static Yaml moved(Yaml value, Location location) {
    if (value instanceof Yaml.Sequence list) {
      return new Yaml.Sequence(
          list.items().stream().map(item -> moved(item, location)).toList(), location);
    }
    if (value instanceof Yaml.Mapping map) {
      return new Yaml.Mapping(
          map.entries().stream()
              .map(entry -> new Yaml.Entry(entry.key(), location, moved(entry.value(), location)))
              .toList(),
          location);
    }
    return value instanceof Yaml.Text text && (text.is(Yaml.Trait.STRING) || !text.text().isEmpty())
        ? new Yaml.Text(text.text(), location, text.traits())
        : new Yaml.Null(location);
  }

  private List<Yaml> parse(YamlFile file, Yaml.Text text) {
    return new YamlReader(file, problems)
        .documents(text.text()).stream()
            .filter(document -> !(document instanceof Yaml.Null))
            .toList();
  }

  private Optional<YamlFile> locate(Yaml.Text path) {
    if (path.isSecret()) {
      SecretUses.refuse(path.location(), "a file's name", problems);
      return Optional.empty();
    }
    return DefinitionPaths.pathOf(path.withText(path.text().strip().replace('\\', '/')), problems)
        .map(given -> Files.exists(folder.resolve(given)) ? given : inAnyCase(given))
        .map(found -> project.sibling(found.toString()));
  }

  /** Projects are written on macOS and Windows, where sql/ finds SQL/. */
  private Path inAnyCase(Path given) {
    Path found = Path.of("");
    for (Path part : given) {
      try (Stream<Path> all = Files.list(folder.resolve(found))) {
        List<Path> alike =
            all.map(Path::getFileName)
                .filter(name -> name.toString().equalsIgnoreCase(part.toString()))
                .toList();
        found = found.resolve(alike.size() == 1 ? alike.get(0) : part);
      } catch (IOException missing) {
        return given; // Reading it says why.
      }
    }
    return !given.isAbsolute() && Files.exists(folder.resolve(found)) ? found : given;
  }

  private static String regex(String glob) {
    return (glob.matches("[^*?/]*") ? "(?:.*/)?" : "")
        + WILDCARD
            .matcher(glob)
            .results()
            .map(found -> regexOf(found.group()))
            .collect(Collectors.joining());
  }

  private static String regexOf(String part) {
    if (part.startsWith("*")) {
      return part.endsWith("/") ? "(?:.*/)?" : ".*";
    }
    if (part.startsWith("[") && part.endsWith("]")) {
      return part.replace('!', '^');
    }
    return part.equals("?") ? "." : Pattern.quote(part);
  }
}
