package io.sluice.definition.source;

import io.sluice.error.ErrorCode;
import io.sluice.error.PipelineException;
import io.sluice.error.Refusals;
import io.sluice.spec.Connector;
import io.sluice.spec.Format;
import java.util.Arrays;
import java.util.Locale;
import java.util.ServiceConfigurationError;
import java.util.ServiceLoader;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.spark.sql.sources.DataSourceRegister;

/** The names that Spark's {@code format} takes, found without starting Spark. */
final class DataSourceNames {
  /** Those that a pipeline reads as files or tables. */
  private static final Set<String> OF_FILES =
      Stream.concat(
              Arrays.stream(Format.values())
                  .filter(format -> format != Format.KAFKA)
                  .map(Format::label),
              Stream.of("ndjson", "xml", "binaryfile"))
          .collect(Collectors.toUnmodifiableSet());

  /** Known without loading every provider. Kafka's connector is only needed later. */
  private static final Set<String> USUAL = Set.of("jdbc", "kafka", "rate", "rate-micro-batch");

  private DataSourceNames() {}

  static boolean isFileFormat(String name) {
    return OF_FILES.contains(name.toLowerCase(Locale.ROOT));
  }

  /** A short name, a class, or a package with a class DefaultSource. */
  static boolean exists(String name) {
    String lower = name.toLowerCase(Locale.ROOT);
    return USUAL.contains(lower)
        || hasClass(name)
        || hasClass(name + ".DefaultSource")
        || all().contains(lower);
  }

  static Set<String> all() {
    Set<String> names = new TreeSet<>(OF_FILES);
    names.addAll(USUAL);
    try {
      ServiceLoader.load(DataSourceRegister.class, Connector.classLoader())
          .forEach(provider -> names.add(provider.shortName().toLowerCase(Locale.ROOT)));
    } catch (ServiceConfigurationError | LinkageError broken) {
      throw new PipelineException(
          ErrorCode.SPARK_UNSUPPORTED,
          "A data source on the class path cannot be loaded: %s."
              .formatted(Refusals.reason(broken)),
          "Use its build for this version of Spark, with the jars that it depends on.",
          broken);
    }
    return names;
  }

  private static boolean hasClass(String name) {
    return Connector.classLoader().getResource(name.replace('.', '/') + ".class") != null;
  }
}
