package io.sluice.frontend.bundle;

import io.sluice.definition.yaml.DefinitionPaths;
import io.sluice.definition.yaml.Includes;
import io.sluice.definition.yaml.Problems;
import io.sluice.definition.yaml.Yaml;
import io.sluice.definition.yaml.YamlFile;
import java.io.IOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.PatternSyntaxException;
import java.util.stream.Stream;
import org.apache.commons.lang3.StringUtils;

/** A bundle's {@code databricks.yml} and the files that it includes. */
final class BundleFiles {
  private final Map<String, YamlFile> byShownName = new LinkedHashMap<>();
  private final YamlFile first;
  private final Problems problems;

  BundleFiles(YamlFile first, Problems problems) {
    this.first = first;
    this.problems = problems;
  }

  /** All of them as one value. */
  Yaml read() {
    Yaml all = read(first);
    for (Yaml.Text pattern :
        all.at("include").map(list -> problems.texts(list, "'include'")).orElse(List.of())) {
      for (YamlFile file : matching(pattern)) {
        if (!byShownName.containsKey(file.shown().normalize().toString())) {
          all = merged(all, read(file));
        }
      }
    }
    return all;
  }

  /** A relative path starts at the folder of the file that has it. */
  YamlFile fileOf(Yaml value) {
    return byShownName.values().stream()
        .filter(file -> file.line(0).file().equals(value.location().file()))
        .findFirst()
        .orElse(first);
  }

  /** As Databricks merges: maps key by key, lists one after the other, and else the later value. */
  static Yaml merged(Yaml base, Yaml later) {
    if (base instanceof Yaml.Mapping one && later instanceof Yaml.Mapping other) {
      Map<String, Yaml.Entry> entries = new LinkedHashMap<>();
      one.entries().forEach(entry -> entries.put(entry.key(), entry));
      for (Yaml.Entry entry : other.entries()) {
        entries.merge(
            entry.key(), entry, (old, added) -> old.with(merged(old.value(), added.value())));
      }
      return new Yaml.Mapping(List.copyOf(entries.values()), one.location());
    }
    if (base instanceof Yaml.Sequence one && later instanceof Yaml.Sequence other) {
      return new Yaml.Sequence(
          Stream.concat(one.items().stream(), other.items().stream()).toList(), one.location());
    }
    return later instanceof Yaml.Null ? base : later;
  }

  private Yaml read(YamlFile file) {
    byShownName.put(file.shown().normalize().toString(), file);
    Yaml content = new Includes(problems).read(file, "Correct the path.");
    problems.budget().spendOn(content);
    return content instanceof Yaml.Null || problems.mapping(content, "a bundle's file").isPresent()
        ? content
        : new Yaml.Null(content.location());
  }

  /** A wildcard stands for a part of one name, and so does a double one. */
  private List<YamlFile> matching(Yaml.Text pattern) {
    List<YamlFile> found = List.of();
    try {
      List<Path> paths = List.of(Path.of(""));
      for (Path part : DefinitionPaths.pathOf(pattern, problems).orElse(Path.of(""))) {
        List<Path> deeper = new ArrayList<>();
        for (Path folder : paths) {
          namesIn(first.include(folder.resolve(".")).path(), part.toString())
              .forEach(name -> deeper.add(folder.resolve(name)));
        }
        problems.budget().spendLittle(deeper.size(), pattern.location());
        paths = deeper;
      }
      found =
          paths.stream()
              .map(first::include)
              .filter(file -> Files.isRegularFile(file.path()))
              .filter(file -> file.path().toString().matches("(?is).*\\.(ya?ml|json)"))
              .toList();
    } catch (IOException | PatternSyntaxException failure) {
      problems.invalid(
          pattern.location(),
          "'%s' cannot be listed: %s".formatted(pattern.text(), failure.getMessage()),
          "Correct it.");
    }
    if (found.isEmpty() && !hasWildcard(pattern.text())) {
      problems.invalid(
          pattern.location(),
          "there is no YAML file '%s'".formatted(pattern.text()),
          "Correct it; it starts at the bundle's folder.");
    }
    return found;
  }

  private static List<String> namesIn(Path folder, String part) throws IOException {
    if (!hasWildcard(part)) {
      return List.of(part);
    }
    List<String> names = new ArrayList<>();
    if (Files.isDirectory(folder)) {
      try (DirectoryStream<Path> files = Files.newDirectoryStream(folder, part)) {
        files.forEach(file -> names.add(String.valueOf(file.getFileName())));
      }
    }
    return names.stream().sorted().toList();
  }

  private static boolean hasWildcard(String text) {
    return StringUtils.containsAny(text, "*?[");
  }
}
