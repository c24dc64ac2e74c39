package io.sluice.format.kafka;

import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.sluice.options.WriteContext;
import io.sluice.options.WriteParser;
import io.sluice.spec.Mode;
import io.sluice.spec.SinkKind;
import io.sluice.spec.SinkSpec;
import io.sluice.spec.TableDirectory;
import java.util.HashMap;
import java.util.Map;
import org.apache.spark.sql.types.StructType;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class KafkaRecordsTest {
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          value STRING, id INT, note STRING | key_columns | id | note
          value STRING, key STRING, id INT | key_columns | id | key
          VALUE BINARY, topic STRING | is_quarantine | false | topic
          """)
  void columnsAreLeftOutOnlyOnRequest(String columns, String option, String value, String lost) {
    assertThatThrownBy(() -> records(columns, Map.of(option, value)))
        .hasMessageContainingAll("OPTION_MISSING", "would lose " + lost + ".", "value_format=json");
    assertThatCode(
            () -> {
              records(columns, Map.of(option, value, "value_format", "raw"));
              records(columns, Map.of(option, value, "value_format", "json"));
              records("value STRING, id INT, partition INT", Map.of("key_columns", "id"));
            })
        .doesNotThrowAnyException();
  }

  private static KafkaRecords records(String columns, Map<String, String> given) {
    Map<String, String> options = new HashMap<>(given);
    options.putAll(Map.of("format", "kafka", "kafka.bootstrap.servers", "broker:1", "topic", "t"));
    SinkSpec sink =
        WriteParser.parse(options, WriteContext.batch(Mode.APPEND), TableDirectory.NONE).first();
    return new KafkaRecords(
        sink, ((SinkKind.Topic) sink.kind()).kafka(), StructType.fromDDL(columns));
  }
}
