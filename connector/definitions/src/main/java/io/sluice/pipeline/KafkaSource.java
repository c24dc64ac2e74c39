package io.sluice.pipeline;

import io.sluice.options.Connector;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * Kafka's topics.
 *
 * @param description the brokers and the topics
 * @param options those of Spark's reader, under lower-case keys
 */
public record KafkaSource(String description, Map<String, String> options)
    implements ExternalSource {
  /** The options that limit a stream's batches. */
  public static final List<String> STREAM_LIMITS =
      List.of("maxOffsetsPerTrigger", "minOffsetsPerTrigger", "maxTriggerDelay");

  public KafkaSource {
    options = Map.copyOf(options);
  }

  @Override
  public Optional<Connector> connector() {
    return Optional.of(Connector.KAFKA);
  }

  @Override
  public String toString() {
    return description;
  }
}
