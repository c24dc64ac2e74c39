package io.sluice.spec;

import java.util.List;
import java.util.Map;
import java.util.Optional;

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

  @Override
  public String toString() {
    return topic.map(name -> "Kafka topic " + name).orElse("Kafka");
  }
}
