package io.sluice.cli;

import io.sluice.bridge.Versions;
import io.sluice.error.Refusals;
import io.sluice.spec.Connector;
import io.sluice.spec.ExternalSource;
import io.sluice.spec.FileSource;
import io.sluice.spec.NodeSpec;
import io.sluice.spec.PipelineSpec;
import io.sluice.spec.SourceSpec;
import io.sluice.spec.SqlStep;
import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.MalformedURLException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.EnumSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.spark.SparkConf;

/**
 * Gives a run the optional connectors that its pipeline needs. They join this JVM as the jars of
 * {@code spark-submit --packages} do, so the launcher starts Java once and signals reach it.
 *
 * @param fetcher the script that prints the class path of some coordinates; only the launcher has
 *     one
 * @param notices takes a sentence for standard error
 */
record ConnectorJars(Optional<String> fetcher, Consumer<String> notices) {
  private static final Pattern AVRO_FUNCTION =
      Pattern.compile("(?i)\\b(from_avro|to_avro|schema_of_avro)\\s*\\(");

  /** Call it before Spark starts, on the thread that starts it. */
  static SparkConf provide(PipelineSpec pipeline, SparkConf configuration) {
    return new ConnectorJars(
            Optional.ofNullable(System.getProperty("sluice.fetcher")), System.err::println)
        .add(pipeline, configuration);
  }

  static Set<Connector> neededBy(PipelineSpec pipeline) {
    Set<Connector> needed = EnumSet.noneOf(Connector.class);
    for (NodeSpec node : pipeline.nodes()) {
      node.sources().forEach(source -> connectorOf(source.origin()).ifPresent(needed::add));
      node.sinks().stream()
          .flatMap(sink -> sink.targets().stream())
          .forEach(target -> Connector.forFormat(target.format().label()).ifPresent(needed::add));
      if (sqlOf(node).anyMatch(AVRO_FUNCTION.asPredicate())) {
        needed.add(Connector.AVRO);
      }
    }
    return needed;
  }

  /** One that stays missing is only named: the command may not reach the nodes that need it. */
  SparkConf add(PipelineSpec pipeline, SparkConf configuration) {
    List<Path> jars = new ArrayList<>();
    for (Connector connector : neededBy(pipeline)) {
      if (connector.isPresent()) {
        continue;
      }
      String spark = Versions.spark();
      List<Path> fetched =
          fetcher
              .filter(script -> connector.isFetched())
              .map(script -> fetch(script, connector.coordinates(spark)))
              .orElse(List.of());
      if (fetched.isEmpty()) {
        notices.accept(
            "The pipeline needs %s, which is not on the class path. %s"
                .formatted(connector.title(), connector.remedy(spark)));
      }
      fetched.stream().filter(jar -> !jars.contains(jar) && !isShipped(jar)).forEach(jars::add);
    }
    if (jars.isEmpty()) {
      return configuration;
    }
    Thread thread = Thread.currentThread();
    thread.setContextClassLoader(
        new URLClassLoader(
            jars.stream().map(ConnectorJars::urlOf).toArray(URL[]::new),
            thread.getContextClassLoader()));
    return configuration.get("spark.master").matches("local(\\[.*])?")
        ? configuration
        : configuration.set(
            "spark.jars",
            Stream.concat(
                    Stream.of(configuration.get("spark.jars", "")),
                    jars.stream().map(jar -> jar.toUri().toString()))
                .filter(listed -> !listed.isEmpty())
                .collect(Collectors.joining(",")));
  }

  private static Optional<Connector> connectorOf(SourceSpec.Origin origin) {
    if (origin instanceof FileSource files) {
      return Connector.forFormat(files.format());
    }
    return origin instanceof ExternalSource external ? external.connector() : Optional.empty();
  }

  private static Stream<String> sqlOf(NodeSpec node) {
    return Stream.concat(
        node.sources().stream()
            .map(SourceSpec::shaping)
            .flatMap(
                shaping ->
                    Stream.concat(
                        shaping.filter().stream(),
                        shaping.selects().stream().map(SourceSpec.Selection::expression))),
        node.steps().stream()
            .flatMap(
                step -> step instanceof SqlStep sql ? sql.statements().stream() : Stream.empty()));
  }

  /** Empty if it fails, in which case the script has said why. */
  private List<Path> fetch(String script, String coordinates) {
    try {
      Process process =
          new ProcessBuilder(script, coordinates)
              .redirectError(ProcessBuilder.Redirect.INHERIT)
              .start();
      // Ctrl-C reaches Maven by itself, but a signal to this process alone does not.
      Runtime.getRuntime().addShutdownHook(new Thread(() -> stop(process)));
      String classPath =
          new String(process.getInputStream().readAllBytes(), StandardCharsets.UTF_8).strip();
      boolean succeeded = process.onExit().join().exitValue() == 0;
      return succeeded
          ? Arrays.stream(classPath.split(File.pathSeparator)).map(Path::of).toList()
          : List.of();
    } catch (IOException failure) {
      notices.accept("Cannot fetch %s: %s.".formatted(coordinates, Refusals.reason(failure)));
      return List.of();
    }
  }

  private static void stop(Process process) {
    if (process.isAlive()) {
      process.descendants().forEach(ProcessHandle::destroy);
    }
  }

  /** Whether Spark has its own version of it, which would win and need not go to a cluster. */
  private static boolean isShipped(Path jar) {
    return Arrays.stream(System.getProperty("java.class.path").split(File.pathSeparator))
        .anyMatch(own -> artifactOf(Path.of(own)).equals(artifactOf(jar)));
  }

  private static String artifactOf(Path jar) {
    return String.valueOf(jar.getFileName()).replaceFirst("-\\d+\\.\\d+[^_]*$", "");
  }

  private static URL urlOf(Path jar) {
    try {
      return jar.toUri().toURL();
    } catch (MalformedURLException impossible) {
      throw new UncheckedIOException(impossible);
    }
  }
}
