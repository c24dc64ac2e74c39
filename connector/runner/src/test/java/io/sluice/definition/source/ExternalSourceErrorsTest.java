package io.sluice.definition.source;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.sluice.error.DefinitionException;
import io.sluice.pipeline.JdbcSource;
import io.sluice.pipeline.SourceSpec;
import io.sluice.testing.TestKafka;
import io.sluice.testing.TestPipeline;
import java.nio.file.Path;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ExternalSourceErrorsTest {
  private static final String JDBC =
      "{format: jdbc, reader_kwargs: {url: 'jdbc:postgresql://h/d?password=hunter2', %s}}";
  private static final String KAFKA =
      "{format: kafka, reader_kwargs: {kafka.bootstrap.servers: 'h:1', %s}}";

  @TempDir Path folder;

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '^',
      textBlock =
          """
          {path: x, format: cvs} | Did you mean 'csv'?
          {format: kafak} | Did you mean 'kafka'?
          {path: x, format: com.acme.Source} | add its jar with --jars
          {format: rate, has_header: true} | does not apply to format rate
          {format: rate, path: x, table_name: t} | cannot stand beside a path
          {dta: [{id: 1}]} | Did you mean 'data'?
          {data: []} | Add a row, or a schema
          {data: [1]} | a row of 'data' must be a map
          {data: {a: [1, 2], b: [1]}} | 'b' has 1 values, but 'a' has 2
          {data: [{a: 1}, {a: [1]}]} | mixes single values, lists and maps
          {data: [{a: 1}], path: x} | 'path' does not apply to inline data
          {data: [{a: 1}], as_stream: true} | cannot be read as a stream
          {custom_reader: my.module.read} | --jars
          {custom_reader: java.lang.String} | CustomSource
          {custom_reader: {func_args: [1]}} | has no 'func_name'
          {format: jdbc, reader_kwargs: {dbtable: t}} | has no url
          {format: jdbc, reader_kwargs: {url: 'postgresql://a:hunter2@h/d', dbtable: t}} | such as jdbc:postgresql://
          {format: jdbc, as_stream: true, reader_kwargs: {url: 'jdbc:a:b', dbtable: t}} | cannot be read as a stream
          {format: kafka, reader_kwargs: {subscribe: t}} | has no kafka.bootstrap.servers
          {format: kafka, reader_kwargs: {kafka.bootstrap.server: 'h:1', subscribe: t}} | Did you mean 'kafka.bootstrap.servers'?
          {format: kafka, reader_kwargs: {kafka.bootstrap.servers: 'a:hunter2@h:1', subscribe: t}} | not a list of host:port
          {format: kafka, schema: id INT, reader_kwargs: {kafka.bootstrap.servers: 'h:1', subscribe: t}} | 'schema' does not apply
          """)
  void mistakeInSource(String source, String message) {
    assertOneError(source, message);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '^',
      textBlock =
          """
          user: a | has no dbtable or query
          table: t | Did you mean 'dbtable'?
          dbtabel: t | Did you mean 'dbtable'?
          dbtable: t, query: q | both dbtable and query
          dbtable: t, pasword: hunter2 | Did you mean 'password'?
          dbtable: t, partition_column: id, numPartitions: 2 | Did you mean 'partitionColumn'?
          dbtable: t, numPartitions: 2 | no effect without partitionColumn
          dbtable: t, partitionColumn: id | has no numPartitions
          dbtable: t, partitionColumn: id, numPartitions: 0 | 1 or more
          dbtable: t, partitionColumn: id, numPartitions: 2, lowerBound: 1 | Set both
          dbtable: t, truncate: true | is for writes
          """)
  void mistakeInJdbcOptions(String options, String message) {
    assertOneError(JDBC.formatted(options), message);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '^',
      textBlock =
          """
          topic: t | Did you mean 'subscribe'?
          subscribe: a b | not a topic's name
          subscribe: t, assign: '{}' | both subscribe and assign
          subscribePattern: '*' | not a regular expression
          subscribe: t, startingOffset: earliest | Did you mean 'startingOffsets'?
          subscribe: t, startingOffsets: latest | latest only with as_stream
          subscribe: t, startingOffsets: earliest, startingTimestamp: 1 | Keep one
          subscribe: t, maxOffsetsPerTrigger: 5 | applies only with as_stream
          subscribe: t, failOnDataLoss: no | true or false
          subscribe: t, security.protocol: SSL | Did you mean 'kafka.security.protocol'?
          subscribe: t, kafka.auto.offset.reset: earliest | startingOffsets
          subscribe: t, kafka.sasl.jaas.config: 'a.B required password=my hunter2;' | not a JAAS entry
          """)
  void mistakeInKafkaOptions(String options, String message) {
    assertOneError(KAFKA.formatted(options), message);
  }

  @Test
  void errorNamesTheLineOfItsOption() {
    assertThatThrownBy(
            () ->
                load(
                    "\n"
                        + "    format: jdbc\n"
                        + "    reader_kwargs:\n"
                        + "      url: jdbc:a:b\n"
                        + "      dbtable: t\n"
                        + "      fetchSize: many"))
        .hasMessageContaining("pipeline.yaml:9: ");
  }

  @Test
  void driversOptionsKeepTheirCaseAndDescriptionsHoldNoCredential() {
    JdbcSource database =
        (JdbcSource) load(JDBC.formatted("dbTable: t, ApplicationName: x, ssl: true"));

    assertThat(database.options()).containsOnlyKeys("dbtable", "ApplicationName", "ssl");
    assertThat(database).hasToString("jdbc:postgresql://h/d t");
    assertThat(
            Stream.of(
                    "jdbc:mysql://a:hunter2@h/d",
                    "jdbc:oracle:thin:a/hunter2@h:1:d",
                    "jdbc:sqlserver://h;password=hunter2")
                .map(url -> new JdbcSource(url, Map.of("query", "SELECT 'hunter2'")).description()))
        .containsExactly(
            "jdbc:mysql://h/d (query)",
            "jdbc:oracle:thin:@h:1:d (query)",
            "jdbc:sqlserver://h (query)");
    assertThat(
            load(
                KAFKA.formatted(
                    "subscribe: 'b, a', kafka.sasl.jaas.config: '%s'"
                        .formatted(TestKafka.login("hunter2")))))
        .hasToString("kafka://h:1/a,b");
  }

  private void assertOneError(String source, String message) {
    assertThatThrownBy(() -> load(source))
        .isInstanceOf(DefinitionException.class)
        .message()
        .hasLineCount(1)
        .contains("pipeline.yaml:4: ", message)
        .doesNotContain("hunter2");
  }

  private SourceSpec.Origin load(String source) {
    return new TestPipeline(folder)
        .withNodes("- name: a\n  source: " + source)
        .node("a")
        .sources()
        .get(0)
        .origin();
  }
}
