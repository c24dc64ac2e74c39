package io.sluice.testing;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.stream.Stream;

/** Files as an earlier write would have left them. */
public final class TestFiles {
  private TestFiles() {}

  /** Of three bytes. */
  public static Path leave(Path file, int daysAgo) {
    try {
      Files.createDirectories(file.getParent());
      Files.writeString(file, "abc");
      return Files.setLastModifiedTime(
          file, FileTime.from(Instant.now().minus(Duration.ofDays(daysAgo))));
    } catch (IOException failure) {
      throw new UncheckedIOException(failure);
    }
  }

  /** Every file and folder below one, with its size and time. */
  public static List<String> listing(Path folder) {
    try (Stream<Path> all = Files.walk(folder)) {
      return all.map(Path::toFile)
          .map(file -> file + " " + file.length() + " " + file.lastModified())
          .sorted()
          .toList();
    } catch (IOException failure) {
      throw new UncheckedIOException(failure);
    }
  }
}
