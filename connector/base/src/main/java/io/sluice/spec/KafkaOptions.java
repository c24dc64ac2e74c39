package io.sluice.spec;

import java.util.List;

/** The options of a sink with {@code format=kafka}. */
public final class KafkaOptions {
  /** What a record's value is made of. */
  public enum ValueFormat {
    RAW,
    JSON
  }

  public static final Option<String> SERVERS =
      Option.ofText("kafka.bootstrap.servers", "`host:port`, comma-separated")
          .describedAs("The brokers of a [Kafka sink](kafka.md#writing).");
  public static final Option<String> TOPIC =
      Option.ofText("topic", "a topic's name")
          .defaultingTo("the column `topic`")
          .describedAs("Where the records go.");
  public static final Option<String> KEY_COLUMNS =
      Option.ofText("key_columns", "column names, comma-separated or as a JSON list")
          .defaultingTo("the column `key`, if the value is raw")
          .describedAs("One column is the record's key as text, and several make a JSON object.");
  public static final Option<ValueFormat> VALUE_FORMAT =
      Option.ofEnum("value_format", ValueFormat.class)
          .defaultingTo("`raw` if there is a column `value`")
          .describedAs(
              "`raw` sends the column `value`, and `json` the whole row. Required if `raw` would"
                  + " leave a column out.");
  public static final Option<String> CLIENT_SETTING =
      Option.ofAnyText("kafka.<key>")
          .describedAs("A setting of Kafka's producer. Sluice never prints or stores it.");

  public static final List<Option<?>> ALL =
      List.of(SERVERS, TOPIC, KEY_COLUMNS, VALUE_FORMAT, CLIENT_SETTING);

  private KafkaOptions() {}
}
