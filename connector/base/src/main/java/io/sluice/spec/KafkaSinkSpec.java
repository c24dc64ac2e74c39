package io.sluice.spec;

import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.stream.Collectors;

/**
 * The topic that a sink sends its rows to.
 *
 * @param topic empty if each row names its own
 * @param client the {@code kafka.*} settings under lower-case keys, which may hold credentials
 */
public record KafkaSinkSpec(
    Optional<String> topic,
    List<String> keyColumns,
    Optional<KafkaOptions.ValueFormat> valueFormat,
    Map<String, String> client) {
  public KafkaSinkSpec {
    keyColumns = List.copyOf(keyColumns);
    client = Map.copyOf(client);
  }

  /**
   * For stored state: the same for any order of one list of brokers, which it does not give away.
   */
  public String identity() {
    String servers =
        Arrays.stream(client.getOrDefault(KafkaOptions.SERVERS.key(), "").split(","))
            .map(server -> server.strip().toLowerCase(Locale.ROOT))
            .sorted()
            .collect(Collectors.joining(","));
    return this + " at " + UUID.nameUUIDFromBytes(servers.getBytes(StandardCharsets.UTF_8));
  }

  @Override
  public String toString() {
    return topic.map(name -> "Kafka topic " + name).orElse("Kafka");
  }
}
