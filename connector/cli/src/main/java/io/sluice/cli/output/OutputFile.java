package io.sluice.cli.output;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.sluice.storage.Storage;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.util.Objects;
import java.util.UUID;
import java.util.function.Predicate;

/** A file that an option names for a command's result. */
public record OutputFile(Path path) {
  private static final int START_BYTES = 512;

  /**
   * A slip must not cost a definition or a file of data.
   *
   * @param isOfKind judges the start of a file that exists
   */
  public void check(String option, String kind, String exampleName, Predicate<String> isOfKind) {
    if (Files.isDirectory(path)) {
      throw new UsageException(
          "%s '%s' is a folder. Name a file, such as %s."
              .formatted(option, path, path.resolve(exampleName)));
    }
    if (Files.isRegularFile(path)) {
      try (InputStream known = Files.newInputStream(path)) {
        String start = new String(known.readNBytes(START_BYTES), UTF_8);
        if (!start.isEmpty() && !isOfKind.test(start)) {
          throw new UsageException(
              "%s '%s' exists and is not %s. Name another file, or remove it."
                  .formatted(option, path, kind));
        }
      } catch (IOException refused) {
        throw new UsageException(
            "%s '%s' cannot be opened: %s. Name another file.".formatted(option, path, refused));
      }
    }
  }

  /** A link stays, and its file is emptied. A pipe or a device has nothing to clear. */
  void clear() throws IOException {
    if (Files.isRegularFile(path, LinkOption.NOFOLLOW_LINKS)) {
      Files.delete(path);
    } else if (Files.isRegularFile(path)) {
      Files.write(path, new byte[0]);
    }
  }

  /** A reader sees the old content or the new. */
  public void save(String text) throws IOException {
    if (Files.exists(path) && !Files.isRegularFile(path)) {
      Files.write(path, text.getBytes(UTF_8)); // A pipe or a device, which a move would replace.
      return;
    }
    Path file = Files.exists(path) ? path.toRealPath() : path.toAbsolutePath();
    Path folder = Objects.requireNonNull(file.getParent());
    if (!Files.isDirectory(folder)) {
      Files.createDirectories(folder);
    }
    Storage.replaceOnDisk(file, "." + UUID.randomUUID() + ".tmp", text);
  }
}
