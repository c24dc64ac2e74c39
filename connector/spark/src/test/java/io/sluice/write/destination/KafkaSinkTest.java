package io.sluice.write.destination;

import static io.sluice.testing.TestSpark.session;
import static io.sluice.testing.TestSpark.values;
import static io.sluice.testing.TestSpark.withSetting;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.sluice.Sluice;
import io.sluice.api.WriteResult;
import io.sluice.error.ErrorCode;
import io.sluice.testing.Loopback;
import io.sluice.testing.TableTest;
import io.sluice.testing.TestKafka;
import io.sluice.testing.TestSpark;
import io.sluice.testing.TestStream;
import io.sluice.testing.TestTable;
import io.sluice.testing.TestWrite;
import java.io.IOException;
import java.net.ServerSocket;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

@Tag("services")
class KafkaSinkTest extends TableTest {
  private static final String POSITIVE = "expect_or_quarantine.positive";
  private static TestKafka kafka;

  private final String topic = UUID.randomUUID().toString();

  @BeforeAll
  static void start(@TempDir Path folder) throws IOException {
    kafka = new TestKafka(folder);
  }

  @AfterAll
  static void stop() {
    kafka.close();
  }

  @Test
  void checkedRowsAreSentAsJsonAndARefreshClearsOnlyTheQuarantine() {
    Dataset<Row> rows =
        values(
            "id, `a.b`, at", "(1, NULL, TIMESTAMP '2024-01-01 00:00:00.000001'), (-1, 'x', NULL)");
    Map<String, String> options =
        options(POSITIVE, "id > 0", "quarantine.path", table.path(), "key_columns", "ID");
    String record = "1 {\"id\":1,\"a.b\":null,\"at\":\"2024-01-01T00:00:00.000001Z\"}";

    WriteResult result = write(rows, options);
    options.put("refresh", "full");
    write(rows, options);

    assertThat(List.of(result.rowsWritten(), result.rowsQuarantined(), result.committer()))
        .isEqualTo(List.of(1L, 1L, "kafka"));
    assertThat(table.ids()).containsExactly(-1);
    Sluice.sink(session(), options).purgeTarget();
    assertThat(lake.toFile().list()).isEmpty();
    assertThat(kafka.records(topic)).containsExactly(record, record);
  }

  @Test
  void columnsOfSparksOwnSinkKeepTheirMeaning() {
    Map<String, String> byColumn = options();
    byColumn.remove("topic");

    write(
        values("key, value, topic", "(7, 'a', '%1$s'), (8, NULL, '%1$s')".formatted(topic)),
        byColumn);
    write(
        values("a, b, value", "(1, 'x', 2.5)"),
        options("value_format", "json", "key_columns", "a,b"));

    assertThat(kafka.records(topic))
        .containsExactly(
            "7 a", "8 null", "{\"a\":1,\"b\":\"x\"} {\"a\":1,\"b\":\"x\",\"value\":2.5}");
    table.refusesWithoutNaming(
        ErrorCode.SCHEMA_MISMATCH,
        () -> write(values("value", "(1)"), options()),
        "value_format=json");
    table.refusesWithoutNaming(
        ErrorCode.SCHEMA_MISMATCH,
        () -> write(TestSpark.ids(1), options("key_columns", "di")),
        "'id'?");
    table.refusesWithoutNaming(
        ErrorCode.OPTION_MISSING, () -> write(TestSpark.ids(1), byColumn), "Set the option topic");
  }

  @Test
  void furtherSinksAppendBesideAnOverwriteAndNothingIsSentAfterAFailedCheck() {
    String raw = ", \"value_format\": \"raw\"";
    TestWrite write =
        table.write(
            POSITIVE,
            "id > 0",
            "expect_or_fail.small",
            "id < 9",
            "sinks",
            "[%s, %s]"
                .formatted(
                    entry(topic, kafka.servers(), raw),
                    entry(topic + "-rejects", kafka.servers(), raw + ", \"is_quarantine\": true")));

    table.refuses(
        ErrorCode.EXPECTATION_FAILED,
        () -> write.overwrite(values("id, value", "(2, 'no'), (9, 'no')")));
    write.overwrite(values("id, value", "(1, 'good'), (-1, 'bad')"));

    assertThat(table.ids()).containsExactly(1);
    assertThat(kafka.records(topic)).containsExactly("null good");
    assertThat(
            TestTable.text(
                kafka
                    .read(topic + "-rejects")
                    .selectExpr("value", "headers.key", "headers[0].value")))
        .containsExactly("bad [_failed_expectations, _quarantined_at] [\"positive\"]");
  }

  @Test
  void streamSendsAReplayedBatchAgainAndQuarantinesItOnce() {
    TestStream stream = TestStream.in(lake).add(1, -1);
    Map<String, String> options =
        options(
            POSITIVE,
            "id > 0",
            "quarantine.path",
            table.path(),
            "checkpoint_path",
            stream.location());
    Sluice.sink(session(), options).write(stream.rows());
    stream.forgetLastBatch();

    // The checkpoint and the quarantine outlive a change of the brokers' address.
    options.putAll(
        Map.of(
            "kafka.bootstrap.servers",
            kafka.guardedServers(),
            "kafka.security.protocol",
            "SASL_PLAINTEXT",
            "kafka.sasl.mechanism",
            "PLAIN",
            "kafka.sasl.jaas.config",
            TestKafka.login(TestKafka.PASSWORD)));
    Sluice.sink(session(), options).write(stream.add(2).rows());

    assertThat(kafka.records(topic))
        .containsExactly("null {\"id\":1}", "null {\"id\":1}", "null {\"id\":2}");
    assertThat(table.ids()).containsExactly(-1);
  }

  @Test
  void batchThatKafkaRefusesIsSentByTheNextRun() {
    TestStream stream = TestStream.in(lake).add(1);
    Map<String, String> options =
        options("checkpoint_path", stream.location(), "kafka.max.request.size", "10");

    assertThatThrownBy(() -> Sluice.sink(session(), options).write(stream.rows()))
        .hasMessageContainingAll("[SERVER_FAILED]", "max.request.size", "may have been sent");
    assertThat(stream.checkpoint().resolve("commits/0")).doesNotExist();
    options.remove("kafka.max.request.size");
    Sluice.sink(session(), options).write(stream.rows());

    assertThat(kafka.records(topic)).containsExactly("null {\"id\":1}");
  }

  @Test
  void silentBrokerFailsTheWriteBeforeAnySinkCommits() throws IOException {
    try (ServerSocket silent = Loopback.silentServer()) {
      String servers = "127.0.0.1:" + silent.getLocalPort();
      TestWrite write =
          table.write(
              "sinks",
              "[%s]"
                  .formatted(
                      entry(
                          topic,
                          servers,
                          ", \"kafka.default.api.timeout.ms\": 500, \"kafka.ssl.key.password\":"
                              + " \"hunter2\"")));

      assertThat(
              table.refusesWithoutNaming(
                  ErrorCode.SERVER_FAILED,
                  () -> write.append(1),
                  "kafka://" + servers,
                  "did not answer"))
          .hasMessageNotContaining("hunter2");
    }
  }

  @Test
  void rowsOfOneTaskKeepTheirOrderAlsoWhenTheirStagedFileIsSplit() {
    Dataset<Row> rows =
        session()
            .range(0, 30_000, 1, 1)
            .selectExpr("CAST(id AS STRING) AS key", "sha2(CAST(id AS STRING), 256) AS value");

    withSetting(
        "parquet.block.size",
        "100000",
        () ->
            withSetting(
                "spark.sql.files.maxPartitionBytes", "200000", () -> write(rows, options())));

    assertThat(
            TestTable.text(
                kafka.read(topic).selectExpr("count(*)", "count_if(CAST(key AS BIGINT) = offset)")))
        .containsExactly("30000 30000");
  }

  private Map<String, String> options(String... pairs) {
    return new HashMap<>(
        table
            .write("format", "kafka", "kafka.bootstrap.servers", kafka.servers(), "topic", topic)
            .with(pairs)
            .options());
  }

  private static String entry(String topic, String servers, String more) {
    return "{\"format\": \"kafka\", \"topic\": \"%s\", \"kafka\": {\"bootstrap.servers\": \"%s\"}%s}"
        .formatted(topic, servers, more);
  }

  private static WriteResult write(Dataset<Row> rows, Map<String, String> options) {
    rows.write().format("pipeline").options(options).save();
    return Sluice.lastResult(session()).orElseThrow();
  }
}
