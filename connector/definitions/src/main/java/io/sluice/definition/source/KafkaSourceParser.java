package io.sluice.definition.source;

import io.sluice.error.Suggestions;
import io.sluice.options.KafkaClient;
import io.sluice.pipeline.KafkaSource;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.regex.PatternSyntaxException;
import java.util.stream.Stream;

/**
 * Checks the options of a source with {@code format: kafka}. Spark would pass over one that it does
 * not know.
 */
record KafkaSourceParser(ReaderOptions options) {
  private static final List<String> TOPICS = List.of("subscribe", "subscribePattern", "assign");
  private static final List<String> STARTS =
      List.of("startingOffsets", "startingTimestamp", "startingOffsetsByTimestamp");
  private static final List<String> ENDS =
      List.of("endingOffsets", "endingTimestamp", "endingOffsetsByTimestamp");
  private static final List<String> SWITCHES = List.of("failOnDataLoss", "includeHeaders");
  private static final List<String> COUNTS =
      List.of(
          "maxOffsetsPerTrigger",
          "minOffsetsPerTrigger",
          "minPartitions",
          "maxRecordsPerPartition",
          "fetchOffset.numRetries",
          "kafkaConsumer.pollTimeoutMs");
  private static final List<String> KNOWN =
      Stream.of(
              TOPICS,
              STARTS,
              ENDS,
              SWITCHES,
              COUNTS,
              List.of(
                  KafkaClient.SERVERS,
                  "maxTriggerDelay",
                  "fetchOffset.retryIntervalMs",
                  "groupIdPrefix",
                  "startingOffsetsByTimestampStrategy"))
          .flatMap(List::stream)
          .toList();
  private static final Map<String, String> REFUSED =
      Map.of(
          "kafka.auto.offset.reset", "Say where a new stream starts with startingOffsets.",
          "kafka.enable.auto.commit", "Remove it: the offsets are kept in the checkpoint.",
          "kafka.interceptor.classes", "Remove it: Spark does not take interceptors.",
          "kafka.key.deserializer", "Decode the column key in selects or a step.",
          "kafka.value.deserializer", "Decode the column value in selects or a step.");
  private static final String OBJECT = "\\s*\\{.*}\\s*";

  KafkaSource parse(boolean isStream) {
    options.values().keySet().forEach(this::checkKey);
    KafkaClient.flaws(options.values(), REFUSED).forEach(this::report);
    options.requireOne(List.of(KafkaClient.SERVERS), "List the brokers as host:port.");
    Optional<String> selector =
        options.get("topic").isPresent()
            ? Optional.empty()
            : options.requireOne(TOPICS, "Name the topics with subscribe.");
    String topics = selector.map(this::topics).orElse("");
    options.require(SWITCHES, "true|false", "true or false");
    options.require(COUNTS, "[1-9]\\d{0,17}", "a whole number, 1 or more");
    checkRange(isStream);
    return new KafkaSource(
        KafkaClient.address(options.get(KafkaClient.SERVERS).orElse(""), topics), options.values());
  }

  private void checkKey(String key) {
    if (key.startsWith(KafkaClient.PREFIX) || KNOWN.stream().anyMatch(key::equalsIgnoreCase)) {
      return;
    }
    String meant =
        key.equals("topic")
            ? "subscribe"
            : Suggestions.slipFor(key, KNOWN)
                .orElseGet(
                    () ->
                        key.contains(".")
                            ? KafkaClient.PREFIX + key
                            : Suggestions.nearest(key, KNOWN).orElseThrow());
    options.unknown(key, "kafka", meant);
  }

  private String topics(String selector) {
    String value = options.get(selector).orElseThrow().strip();
    if (selector.equals("subscribe")) {
      List<String> names = Arrays.stream(value.split(",")).map(String::strip).sorted().toList();
      names.forEach(name -> KafkaClient.topicFlaw(selector, name).ifPresent(this::report));
      return String.join(",", names);
    }
    options.require(List.of("assign"), OBJECT, "JSON text such as '{\"orders\": [0, 1]}'");
    try {
      options.get("subscribePattern").ifPresent(Pattern::compile);
    } catch (PatternSyntaxException invalid) {
      options.invalid(
          selector,
          "'subscribePattern' is not a regular expression: " + invalid.getDescription(),
          "Correct it, as in orders-.*");
    }
    return value;
  }

  private void checkRange(boolean isStream) {
    Stream.of(STARTS, ENDS)
        .filter(keys -> !options.given(keys).isEmpty())
        .forEach(keys -> options.requireOne(keys, "Give it a value."));
    options.require(
        List.of("startingTimestamp", "endingTimestamp"), "\\d{1,18}", "milliseconds since 1970");
    options.require(
        List.of("startingOffsetsByTimestamp", "endingOffsetsByTimestamp"),
        OBJECT,
        "JSON text with milliseconds by topic and partition");
    options.require(
        List.of("startingOffsetsByTimestampStrategy"), "error|latest", "error or latest");
    String offsets = " or JSON text with offsets by topic and partition";
    if (isStream) {
      options.forbid(ENDS, "does not apply to a stream");
      options.require(
          List.of("startingOffsets"), "earliest|latest|" + OBJECT, "earliest, latest" + offsets);
    } else {
      options.forbid(KafkaSource.STREAM_LIMITS, "applies only with as_stream");
      options.require(
          List.of("startingOffsets"),
          "earliest|" + OBJECT,
          "earliest" + offsets + ", and latest only with as_stream");
      options.require(List.of("endingOffsets"), "latest|" + OBJECT, "latest" + offsets);
    }
  }

  private void report(KafkaClient.Flaw flaw) {
    options.invalid(flaw.key(), flaw.description(), flaw.remedy());
  }
}
