package io.sluice.load;

import io.sluice.spec.Location;
import io.sluice.spec.Secrets;
import java.io.IOException;
import java.nio.charset.CharacterCodingException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.Optional;

/**
 * One pipeline's YAML as plain values: its includes, variables and secrets are in place.
 *
 * @param folder where its relative paths start
 * @param catalog with the schema, what qualifies a bare table name
 */
record Definition(
    Yaml pipeline,
    Path folder,
    Optional<Yaml.Text> catalog,
    Optional<Yaml.Text> schema,
    Secrets secrets) {
  /** Empty if there is nothing to parse; the problems then say why. */
  static Optional<Definition> read(LoadRequest request, Problems problems) {
    boolean isFolder = Files.isDirectory(request.workingDirectory().resolve(request.pipeline()));
    Path shownFile = isFolder ? request.pipeline().resolve("pipeline.yaml") : request.pipeline();
    Path file = request.workingDirectory().resolve(shownFile);
    Location whole = new Location(shownFile.toString(), 0);
    try {
      Yaml document = new YamlReader(whole.file(), problems).read(Files.readString(file));
      Yaml expanded =
          new Variables(request.variables(), request.environment(), problems).expand(document);
      return Optional.of(
          new Definition(
              expanded,
              file.resolveSibling(".").toRealPath(),
              Optional.empty(),
              Optional.empty(),
              Secrets.NONE));
    } catch (NoSuchFileException missing) {
      problems.invalid(
          whole, "there is no such file", "Name a YAML file, or a folder with a pipeline.yaml.");
    } catch (CharacterCodingException notText) {
      problems.invalid(whole, "the file is not UTF-8 text", "Save it as UTF-8.");
    } catch (IOException unreadable) {
      problems.invalid(whole, "the file cannot be read: " + unreadable, "Check its permissions.");
    }
    return Optional.empty();
  }
}
