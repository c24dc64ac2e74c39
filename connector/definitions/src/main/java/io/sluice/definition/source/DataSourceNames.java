package io.sluice.definition.source;

import io.sluice.definition.keys.EndpointKeys;
import io.sluice.error.ErrorCode;
import io.sluice.error.PipelineException;
import io.sluice.error.Refusals;
import io.sluice.spec.Connector;
import java.util.Locale;
import java.util.ServiceConfigurationError;
import java.util.ServiceLoader;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.apache.spark.sql.sources.DataSourceRegister;

/** The names that Spark's {@code format} takes, found without starting Spark. */
final class DataSourceNames {

  /** Known without loading every provider. Kafka's connector is only needed later. */
  private static final Set<String> USUAL = Set.of("jdbc", "kafka", "rate", "rate-micro-batch");

  private DataSourceNames() {}

  static boolean isFileFormat(String name) {
    return EndpointKeys.FILE_FORMATS.contains(name.toLowerCase(Locale.ROOT));
  }

  /** A short name, a class, or a package with a class DefaultSource. */
  static boolean exists(String name) {
    String lower = name.toLowerCase(Locale.ROOT);
    return USUAL.contains(lower)
        || Stream.of(name, name + ".DefaultSource")
            .anyMatch(
                type ->
                    Connector.classLoader().getResource(type.replace('.', '/') + ".class") != null)
        || all().contains(lower);
  }

  static Set<String> all() {
    Set<String> names = new TreeSet<>(EndpointKeys.FILE_FORMATS);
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
}
