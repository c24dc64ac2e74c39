package io.sluice.cli.session;

import java.io.File;
import java.io.UncheckedIOException;
import java.net.MalformedURLException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.TypeConversionException;

/** Makes the jars of {@code --jars} visible to the driver and the executors. */
public final class Jars {
  private Jars() {}

  /** A class loader passes over a missing jar, and the error would then blame a function. */
  public static final class Existing implements ITypeConverter<Path> {
    @Override
    public Path convert(String given) {
      Path jar = Path.of(given).toAbsolutePath().normalize();
      if (!Files.isRegularFile(jar)) {
        throw new TypeConversionException("there is no file '%s'".formatted(jar));
      }
      return jar;
    }
  }

  /** The loader stays open, as a command's classes are needed until it ends. */
  public static void addToThread(List<Path> jars) {
    if (!jars.isEmpty()) {
      Thread thread = Thread.currentThread();
      thread.setContextClassLoader(
          new URLClassLoader(
              jars.stream().map(Jars::url).toArray(URL[]::new), thread.getContextClassLoader()));
    }
  }

  /** The value of {@code spark.jars}, with those that it already has. */
  public static String setting(String others, List<Path> jars) {
    return Stream.concat(Stream.of(others), jars.stream().map(jar -> jar.toUri().toString()))
        .filter(each -> !each.isBlank())
        .collect(Collectors.joining(","));
  }

  /**
   * Sluice's and Delta's, which a cluster lacks. spark-submit sends them itself, and gives none.
   */
  static List<Path> ofLauncher() {
    return Stream.of(System.getProperty("java.class.path").split(File.pathSeparator))
        .map(Path::of)
        .filter(jar -> String.valueOf(jar.getFileName()).matches("(sluice_|delta-).*\\.jar"))
        .toList();
  }

  private static URL url(Path jar) {
    try {
      return jar.toUri().toURL();
    } catch (MalformedURLException impossible) {
      throw new UncheckedIOException(impossible);
    }
  }
}
