package io.sluice.options;

import io.sluice.error.ErrorCode;
import io.sluice.spec.Format;
import io.sluice.spec.KafkaOptions;
import io.sluice.spec.KafkaSinkSpec;
import io.sluice.spec.SinkOptions;
import io.sluice.spec.TargetSpec;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;

/** Reads the options of a sink with {@code format=kafka}. */
record KafkaSinkParser(OptionValues values) {
  private static final Map<String, String> REFUSED =
      Map.of(
          "kafka.key.serializer", "Remove it: keys are sent as bytes.",
          "kafka.value.serializer", "Remove it: values are sent as bytes.",
          "kafka.transactional.id",
              "Remove it: the sink sends each row at least once, outside transactions.");

  static boolean isMeant(OptionValues values) {
    return values.valueOf(SinkOptions.FORMAT) == Format.KAFKA;
  }

  /** What errors call the sink, from options that are not checked yet. Empty for other formats. */
  static Optional<String> nameIn(Map<String, String> options) {
    Map<String, String> given = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
    options.forEach(
        (key, value) ->
            given.put(
                key.replaceFirst("(?i)^writer_kwargs\\.", ""),
                Objects.toString(value, "").strip()));
    if (!Format.KAFKA.label().equalsIgnoreCase(given.get(SinkOptions.FORMAT.key()))) {
      return Optional.empty();
    }
    String topic = given.getOrDefault(KafkaOptions.TOPIC.key(), "");
    return Optional.of(KafkaClient.address(given.getOrDefault(KafkaClient.SERVERS, ""), topic));
  }

  /** Its path is the topic's address. The writer's options must be among the values by now. */
  TargetSpec target(KafkaSinkSpec kafka) {

    return TargetSpec.at(
        KafkaClient.address(values.valueOf(KafkaOptions.SERVERS), kafka.topic().orElse("")),
        Format.KAFKA,
        TargetParser.storageOptions(values, Map.of()));
  }

  KafkaSinkSpec parse() {
    SinkLimits.checkKafka(values);
    Map<String, String> client = new HashMap<>();
    values
        .withWholeKeys(KafkaOptions.CLIENT_SETTING)
        .forEach((key, value) -> client.put(key.toLowerCase(Locale.ROOT), value));
    Optional<String> topic = values.given(KafkaOptions.TOPIC).map(String::strip);
    Optional<KafkaClient.Flaw> flaw =
        KafkaClient.flaws(client, REFUSED).stream()
            .findFirst()
            .or(() -> topic.flatMap(name -> KafkaClient.topicFlaw(KafkaOptions.TOPIC.key(), name)));
    if (flaw.isPresent()) {
      throw values.refusal(ErrorCode.OPTION_INVALID, flaw.get().description(), flaw.get().remedy());
    }
    if (values.given(KafkaOptions.SERVERS).isEmpty()) {
      throw values.missing(
          "format 'kafka' names no broker", "Set %s to host:port.".formatted(KafkaClient.SERVERS));
    }
    return new KafkaSinkSpec(
        topic,
        ColumnList.parse(values, KafkaOptions.KEY_COLUMNS),
        values.given(KafkaOptions.VALUE_FORMAT),
        client);
  }
}
