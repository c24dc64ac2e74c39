package io.sluice.testing;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Encoders;
import org.apache.spark.sql.Row;

/** A real broker in a JVM of its own, started by the example's script. */
public final class TestKafka implements AutoCloseable {
  public static final String PASSWORD = "hunter2 &; x";

  private final Path folder;
  private final List<Integer> ports;
  private Process process;

  public TestKafka(Path folder) throws IOException {
    this.folder = folder;
    this.ports = Loopback.freePorts(3);
    start();
  }

  public static String login(String password) {
    return "org.apache.kafka.common.security.plain.PlainLoginModule required username=\"ada\" password=\"%s\";"
        .formatted(password);
  }

  public String servers() {
    return "127.0.0.1:" + ports.get(0);
  }

  /** The listener that asks for a {@link #login}. */
  public String guardedServers() {
    return "127.0.0.1:" + ports.get(1);
  }

  /** Also after {@link #close}, with the same topics. */
  public void start() throws IOException {
    Path log = Files.createTempFile(folder, "broker", ".log");
    process =
        new ProcessBuilder(
                Path.of("../examples/kafka/broker").toString(),
                ports.get(0).toString(),
                folder.toString(),
                "listeners=PLAINTEXT://%s,SASL_PLAINTEXT://%s,CONTROLLER://127.0.0.1:%d"
                    .formatted(servers(), guardedServers(), ports.get(2)),
                "controller.quorum.voters=1@127.0.0.1:" + ports.get(2),
                "listener.security.protocol.map=CONTROLLER:PLAINTEXT,PLAINTEXT:PLAINTEXT,SASL_PLAINTEXT:SASL_PLAINTEXT",
                "sasl.enabled.mechanisms=PLAIN",
                "listener.name.sasl_plaintext.plain.sasl.jaas.config=org.apache.kafka.common.security.plain.PlainLoginModule required user_ada=\"%s\";"
                    .formatted(PASSWORD))
            .redirectErrorStream(true)
            .redirectOutput(log.toFile())
            .start();
    TestStream.await(() -> !process.isAlive() || isListening());
    assertThat(process.isAlive()).as(Files.readString(log)).isTrue();
  }

  /** Through Spark's own sink. */
  public void send(String topic, String... values) {
    TestSpark.session()
        .createDataset(List.of(values), Encoders.STRING())
        .coalesce(1)
        .write()
        .format("kafka")
        .option("kafka.bootstrap.servers", servers())
        .option("topic", topic)
        .save();
  }

  /** Through Spark's own source, with the key and the value as text. */
  public Dataset<Row> read(String topic) {
    return TestSpark.session()
        .read()
        .format("kafka")
        .option("kafka.bootstrap.servers", servers())
        .option("subscribe", topic)
        .option("includeHeaders", true)
        .load()
        .selectExpr("CAST(key AS STRING)", "CAST(value AS STRING)", "headers", "offset");
  }

  /** Each record's key and value, sorted. */
  public List<String> records(String topic) {
    return TestTable.text(read(topic).select("key", "value"));
  }

  @Override
  public void close() {
    process.destroy();
    process.onExit().join();
  }

  private boolean isListening() {
    try (Socket socket = new Socket("127.0.0.1", ports.get(0))) {
      return socket.isConnected();
    } catch (IOException notYet) {
      return false;
    }
  }
}
