package io.sluice.definition.yaml;

import io.sluice.error.Limit;
import io.sluice.error.Location;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.Reader;
import java.io.StringWriter;
import java.io.UncheckedIOException;
import java.nio.charset.CharacterCodingException;
import java.nio.file.FileVisitOption;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.yaml.snakeyaml.reader.UnicodeReader;

/** Reads the files of a definition. */
public final class Includes {

  private static final Pattern VARIABLE = Pattern.compile("(?i)\\bvars?\\.(\\w+)");

  private final Map<YamlFile, Yaml> read = new HashMap<>();
  private final Set<String> variableNames = new HashSet<>();
  private final Problems problems;

  public Includes(Problems problems) {
    this.problems = problems;
  }

  /** Those in the files read so far, also in parts that were never expanded. */
  public Set<String> variableNames() {
    return variableNames;
  }

  /** A file that the user names; the remedy is for one that is missing. */
  public Yaml read(YamlFile file, String remedy) {
    return read(file, file.line(0), "there is no such file", remedy);
  }

  /** The text of a file that a value names, whatever its kind. */
  public Yaml text(YamlFile file, Location namedAt) {
    return text(
        file, namedAt, "there is no file '%s'".formatted(file.shown()), "Correct the path.");
  }

  /** A file's YAML, a .sql file's text, or a list of a folder's YAML files. */
  public Yaml include(Yaml.Include include, String path) {
    Location location = include.location();
    Optional<YamlFile> found =
        DefinitionPaths.pathOf(new Yaml.Text(path, location), problems)
            .map(include.from()::include);
    if (found.isEmpty()) {
      return new Yaml.Refused(location);
    }
    YamlFile file = found.get();
    if (!Files.isDirectory(file.path())) {
      return included(file, location);
    }
    try (Stream<Path> all = Files.walk(file.path(), FileVisitOption.FOLLOW_LINKS)) {
      List<Yaml> items =
          all.filter(each -> each.toString().matches("(?is).*\\.ya?ml") && !Files.isDirectory(each))
              .map(each -> Path.of(path).resolve(file.path().relativize(each)))
              // Folder by folder, and alike on every system.
              .sorted(
                  Comparator.comparing(
                      each -> each.toString().replace(each.getFileSystem().getSeparator(), "\0")))
              .map(each -> included(include.from().include(each), location))
              .toList();
      return items.isEmpty()
          ? problems.refuse(
              location,
              "the folder '%s' has no .yaml or .yml file".formatted(file.shown()),
              "Add one, or correct the path.")
          : new Yaml.Sequence(items, location);
    } catch (IOException | UncheckedIOException unreadable) {
      return problems.refuse(
          location, "the folder cannot be read: " + unreadable, "Check its permissions.");
    }
  }

  private Yaml included(YamlFile file, Location location) {
    if (file.includedBy().stream().anyMatch(outer -> isSame(outer, file))) {
      String way =
          file.includedBy().stream()
              .map(outer -> outer.shown() + " -> ")
              .collect(Collectors.joining());
      return problems.refuse(
          location,
          "files include each other: " + way + file.shown(),
          "Remove one of these includes.");
    }
    if (file.includedBy().size() > Limit.INCLUDES.most()) {
      return problems.refuse(location, Limit.INCLUDES.problem(), Limit.INCLUDES.remedy());
    }
    return read(
        file,
        location,
        "there is no file '%s'".formatted(file.shown()),
        "A path starts at the folder of the file that names it.");
  }

  private Yaml read(YamlFile file, Location namedAt, String missing, String remedy) {
    Yaml content = read.get(file);
    if (content == null) {
      content = text(file, namedAt, missing, remedy);
      if (content instanceof Yaml.Text text) {
        content = parse(file, text);
        read.put(file, content);
      }
    }
    return content;
  }

  private Yaml text(YamlFile file, Location namedAt, String missing, String remedy) {
    try {
      return decode(file);
    } catch (NoSuchFileException absent) {
      return problems.refuse(namedAt, missing, remedy);
    } catch (CharacterCodingException notText) {
      return problems.refuse(file.line(0), "the file is not UTF-8 text", "Save it as UTF-8.");
    } catch (IOException unreadable) {
      return problems.refuse(
          namedAt, "the file cannot be read: " + unreadable, "Check its permissions.");
    }
  }

  /** Not by the file's size, which a pipe or a device does not have. */
  private byte[] bytesOf(YamlFile file) throws IOException {
    try (InputStream input = Files.newInputStream(file.path())) {
      byte[] bytes = input.readNBytes(Limit.FILE_BYTES.most() + 1);
      LoadBudget.require(Limit.FILE_BYTES, bytes.length, file.line(0));
      problems.budget().spendLittle(bytes.length, file.line(0));
      return bytes;
    }
  }

  private Yaml decode(YamlFile file) throws IOException {
    StringWriter decoded = new StringWriter();
    try (Reader reader = new UnicodeReader(new ByteArrayInputStream(bytesOf(file)))) {
      reader.transferTo(decoded);
    }
    return new Yaml.Text(
        decoded.toString().replace("\r\n", "\n"),
        file.line(1),
        Yaml.Trait.KEEPS_LINES,
        Yaml.Trait.STRING);
  }

  private Yaml parse(YamlFile file, Yaml.Text text) {
    VARIABLE.matcher(text.text()).results().forEach(found -> variableNames.add(found.group(1)));
    return file.path().toString().toLowerCase(Locale.ROOT).endsWith(".sql")
        ? text
        : new YamlReader(file, problems).read(text.text());
  }

  private static boolean isSame(YamlFile one, YamlFile other) {
    try {
      return Files.isSameFile(one.path(), other.path());
    } catch (IOException missing) {
      return false; // Reading it says why.
    }
  }
}
