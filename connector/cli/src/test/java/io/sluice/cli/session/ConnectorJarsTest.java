package io.sluice.cli.session;

import static org.assertj.core.api.Assertions.assertThat;

import io.sluice.options.Connector;
import io.sluice.pipeline.PipelineSpec;
import io.sluice.testing.TestPipeline;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.jar.JarOutputStream;
import java.util.stream.Collectors;
import java.util.zip.ZipEntry;
import org.apache.spark.SparkConf;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ConnectorJarsTest {
  private static final String JDBC =
      "- {name: %s, source: {format: jdbc, reader_kwargs: {url: 'jdbc:%<s://h/d', dbtable: t}}}\n";

  private final List<String> notices = new ArrayList<>();
  private final ClassLoader own = Thread.currentThread().getContextClassLoader();

  @TempDir Path folder;

  @AfterEach
  void restoreLoader() {
    Thread.currentThread().setContextClassLoader(own);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '^',
      textBlock =
          """
          source: {path: x, format: csv}, sinks: [{table_name: t}] | []
          source: {path: x, format: avro} | [AVRO]
          source: {path: x, format: EXCEL} | [EXCEL]
          source: {data: {a: [1]}}, transformer: {nodes: [{func_name: selectExpr, func_args: ['to_avro(a)']}]} | [AVRO]
          source: {data: {a: [1]}}, transformer: {nodes: [{func_name: withColumn, func_args: [b, "F.expr('to_avro(a)')"]}]} | [AVRO]
          source: {data: {a: [1]}}, expectations: [{name: e, expr: 'to_avro(a) IS NULL'}] | [AVRO]
          source: {data: {a: [1]}}, sinks: [{path: t, expect.e: 'to_avro(a) IS NULL'}] | [AVRO]
          source: {table_name: t, format: avro} | [AVRO]
          source: {sql: 'SELECT * FROM avro.`/x`'} | [AVRO]
          source: {data: {a: [1]}}, sinks: [{path: t}, {path: u, format: avro}] | [AVRO]
          source: {data: {a: [1]}}, sinks: [{format: kafka, kafka.bootstrap.servers: 'h:1', topic: t}] | [KAFKA]
          source: {format: kafka, selects: ['from_avro(value, s)'], reader_kwargs: {kafka.bootstrap.servers: 'h:1', subscribe: t}} | [KAFKA, AVRO]
          source: {format: jdbc, reader_kwargs: {url: 'jdbc:postgresql:d', dbtable: t}} | [POSTGRESQL]
          source: {format: jdbc, reader_kwargs: {url: 'jdbc:postgresql:d', dbtable: t, driver: com.acme.Driver}} | []
          """)
  void pipelineNeedsWhatItsSourcesAndSinksUse(String node, String needed) {
    assertThat(
            ConnectorJars.neededBy(
                new TestPipeline(folder).withNodes("- {name: a, %s}".formatted(node))))
        .hasToString(needed);
  }

  @Test
  void fetchedJarsJoinTheThreadAndGoToAClusterWithoutThoseThatSparkHas() throws IOException {
    Path jar = folder.resolve("driver-1.0.jar");
    try (JarOutputStream entries = new JarOutputStream(Files.newOutputStream(jar))) {
      entries.putNextEntry(new ZipEntry("org/postgresql/Driver.class"));
    }

    SparkConf configuration =
        provide(
            "echo \"$1\" >\"$0.asked\"; echo '%s:/lib/scala-library-2.13.0.jar'".formatted(jar),
            "postgresql",
            "mysql");

    assertThat(Connector.POSTGRESQL.isPresent()).isTrue();
    assertThat(configuration.get("spark.jars")).isEqualTo("own.jar," + jar.toUri());
    assertThat(folder.resolve("fetch.asked"))
        .content()
        .startsWith("org.postgresql:postgresql:")
        .hasLineCount(1);
    assertThat(notices)
        .singleElement()
        .asString()
        .contains("--packages com.mysql:mysql-connector-j:");
  }

  @Test
  void connectorThatCannotBeFetchedIsNamed() throws IOException {
    assertThat(provide("exit 1", "postgresql").get("spark.jars")).isEqualTo("own.jar");
    assertThat(notices)
        .singleElement()
        .asString()
        .contains("--packages org.postgresql:postgresql:");
  }

  @Test
  void connectorThatIsThereIsNotFetched() {
    PipelineSpec pipeline =
        new TestPipeline(folder).withNodes("- {name: a, source: {path: x, format: avro}}");

    new ConnectorJars(Optional.of(folder.resolve("absent").toString()), notices::add)
        .add(pipeline, new SparkConf());

    assertThat(notices).isEmpty();
    assertThat(Thread.currentThread().getContextClassLoader()).isSameAs(own);
  }

  private SparkConf provide(String script, String... databases) throws IOException {
    PipelineSpec pipeline =
        new TestPipeline(folder)
            .withNodes(Arrays.stream(databases).map(JDBC::formatted).collect(Collectors.joining()));
    Path fetcher = Files.writeString(folder.resolve("fetch"), "#!/bin/sh\n" + script);
    assertThat(fetcher.toFile().setExecutable(true)).isTrue();
    SparkConf configuration = new SparkConf().setMaster("yarn").set("spark.jars", "own.jar");
    Thread.currentThread().setContextClassLoader(ClassLoader.getPlatformClassLoader());
    return new ConnectorJars(Optional.of(fetcher.toString()), notices::add)
        .add(pipeline, configuration);
  }
}
