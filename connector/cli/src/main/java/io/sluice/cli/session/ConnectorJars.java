package io.sluice.cli.session;

import io.sluice.error.Refusals;
import io.sluice.options.Connector;
import io.sluice.pipeline.ExternalSource;
import io.sluice.pipeline.FileSource;
import io.sluice.pipeline.MethodStep;
import io.sluice.pipeline.NodeSpec;
import io.sluice.pipeline.PipelineSpec;
import io.sluice.pipeline.SourceSpec;
import io.sluice.pipeline.SqlStep;
import io.sluice.pipeline.Step;
import io.sluice.shim.Versions;
import java.io.File;
import java.io.IOException;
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
import java.util.stream.Stream;
import org.apache.spark.SparkConf;
import org.apache.spark.SparkContext;

/**
 * Gives a run the optional connectors that its pipeline needs. They join this JVM as the jars of
 * {@code spark-submit --packages} do, so the launcher starts Java once and signals reach it.
 *
 * @param fetcher the script that prints the class path of some coordinates; only the launcher has
 *     one
 * @param notices takes a sentence for standard error
 */
record ConnectorJars(Optional<String> fetcher, Consumer<String> notices) {
  /** Avro's functions, and a query of its files by their path. */
  private static final Pattern USES_AVRO =
      Pattern.compile("(?i)\\b((from_avro|to_avro|schema_of_avro)\\s*\\(|avro\\.`)");

  /** Call it before Spark starts, on the thread that starts it. */
  static SparkConf provide(PipelineSpec pipeline, SparkConf configuration) {
    return ofLauncher().add(pipeline, configuration);
  }

  /** To a Spark that runs already. */
  static void provide(PipelineSpec pipeline, SparkContext spark) {
    ofLauncher().load(pipeline).forEach(jar -> spark.addJar(jar.toUri().toString()));
  }

  private static ConnectorJars ofLauncher() {
    return new ConnectorJars(
        Optional.ofNullable(System.getProperty("sluice.fetcher")), System.err::println);
  }

  static Set<Connector> neededBy(PipelineSpec pipeline) {
    Set<Connector> needed = EnumSet.noneOf(Connector.class);
    for (NodeSpec node : pipeline.nodes()) {
      node.sources().forEach(source -> connectorOf(source.origin()).ifPresent(needed::add));
      node.sinks().stream()
          .flatMap(sink -> Stream.concat(Stream.of(sink.spec().target()), sink.targets().stream()))
          .forEach(target -> Connector.forFormat(target.format().label()).ifPresent(needed::add));
      if (sqlOf(node).stream().anyMatch(USES_AVRO.asPredicate())) {
        needed.add(Connector.AVRO);
      }
    }
    return needed;
  }

  SparkConf add(PipelineSpec pipeline, SparkConf configuration) {
    List<Path> jars = load(pipeline);
    return jars.isEmpty() || configuration.get("spark.master").matches("local(\\[.*])?")
        ? configuration
        : configuration.set("spark.jars", Jars.setting(configuration.get("spark.jars", ""), jars));
  }

  /** One that stays missing is only named: the command may not reach the nodes that need it. */
  private List<Path> load(PipelineSpec pipeline) {
    List<Path> jars = new ArrayList<>();
    for (Connector connector : neededBy(pipeline)) {
      if (connector.isPresent()) {
        continue;
      }
      String spark = Versions.spark();
      List<Path> fetched =
          fetcher.isPresent() && connector.isFetched()
              ? fetch(fetcher.get(), connector.coordinates(spark))
              : List.of();
      if (fetched.isEmpty()) {
        notices.accept(
            "The pipeline needs %s, which is not on the class path. %s"
                .formatted(connector.title(), connector.remedy(spark)));
      }
      fetched.stream().filter(jar -> !jars.contains(jar) && !isShipped(jar)).forEach(jars::add);
    }
    Jars.addToThread(jars);
    return jars;
  }

  private static Optional<Connector> connectorOf(SourceSpec.Origin origin) {
    if (origin instanceof FileSource files) {
      return Connector.forFormat(files.format());
    }
    if (origin instanceof SourceSpec.Table table) {
      return Connector.forFormat(table.format().label());
    }
    return origin instanceof ExternalSource external ? external.connector() : Optional.empty();
  }

  private static List<String> sqlOf(NodeSpec node) {
    List<String> texts = new ArrayList<>();
    for (SourceSpec source : node.sources()) {
      source.shaping().filter().ifPresent(texts::add);
      source.shaping().selects().forEach(selection -> texts.add(selection.expression()));
      if (source.origin() instanceof SourceSpec.Query query) {
        texts.addAll(query.sql().statements());
      }
    }
    for (Step step : node.steps()) {
      if (step instanceof SqlStep sql) {
        texts.addAll(sql.statements());
      } else if (step instanceof MethodStep method) {
        texts.add(method.operation().toString()); // A record, whose text has all of its SQL.
      }
    }
    node.rules().forEach(rule -> texts.add(rule.sql()));
    // A sink's own rules and conditions are among its options.
    node.sinks().forEach(sink -> texts.addAll(sink.options().values()));
    return texts;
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
}
