package io.sluice.options;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.sluice.error.ErrorCode;
import io.sluice.error.Refusals;
import io.sluice.spec.KafkaSinkSpec;
import io.sluice.spec.Mode;
import io.sluice.spec.SinkKind;
import io.sluice.spec.SinkSpec;
import io.sluice.spec.TableDirectory;
import io.sluice.spec.WriteSpec;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class KafkaSinkParserTest {
  @Test
  void topicIsKnownByAnAddressWithoutCredentialsAndAppends() {
    SinkSpec sink =
        parse(
                "kafka.bootstrap.servers=B:2, a:1 & kafka.ssl.key.password=hunter2 &"
                    + " key_columns=a, `b,c` & refresh=full")
            .first();
    SinkSpec inKwargs =
        WriteParser.parse(
                Map.of(
                    "format",
                    "Kafka",
                    "writer_kwargs.Kafka.Bootstrap.Servers",
                    "a:1,b:2",
                    "writer_kwargs.topic",
                    "t"),
                WriteContext.batch(Mode.ERROR),
                TableDirectory.NONE)
            .first();

    assertThat(List.of(sink, inKwargs))
        .allSatisfy(
            each -> {
              assertThat(kafkaOf(each).identity())
                  .isEqualTo(kafkaOf(sink).identity())
                  .isNotEqualTo(kafkaOf(parse("topic=t").first()).identity())
                  .doesNotContain("a:1");
              assertThat(each.hasPath()).isFalse();
              assertThat(each.mode()).isEqualTo(Mode.APPEND);
              assertThat(each.toString()).doesNotContain("hunter2");
            });
    assertThat(inKwargs.target().path()).isEqualTo("kafka://a:1,b:2/t");
    assertThat(kafkaOf(sink).keyColumns()).containsExactly("a", "b,c");
  }

  @Test
  void tableMayHaveAPropertyNamedTopic() {
    assertThat(
            TableDeclaration.asWrite(
                new Refusals("t"), Map.of("topic", "sales"), Map.of(), true, true))
        .containsOnlyKeys("metadata.properties.topic");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '^',
      textBlock =
          """
          mode=overwrite | UNSUPPORTED | 'overwrite' is not supported for format 'kafka'
          mode=ignore | UNSUPPORTED | 'ignore'
          mode=complete | OPTION_CONFLICT | for streams
          primary_keys=id | OPTION_CONFLICT | key_columns
          shared=true | OPTION_CONFLICT | cannot be shared
          compression=gzip | OPTION_CONFLICT | 'compression' does not apply
          writer_methods=[{"name":"partitionBy","args":["a"]}] | OPTION_CONFLICT | key_columns
          custom_writer=a.B | OPTION_CONFLICT | Keep one
          topic=a/b | OPTION_INVALID | not a topic's name
          kafka.bootstrap.servers=a:hunter2@h:1 | OPTION_INVALID | host:port
          kafka.sasl.mechanisms=PLAIN | OPTION_INVALID | 'kafka.sasl.mechanism'?
          kafka.transactional.id=x | OPTION_INVALID | at least once
          expect_or_quarantine.a=x | OPTION_MISSING | quarantine.path
          quarantine.path=/q & quarantine.format=kafka | UNSUPPORTED | is_quarantine
          format=delta | OPTION_MISSING | format=kafka
          format=json & path=/t | OPTION_CONFLICT | format=kafka
          """)
  void whatATopicCannotHonourIsRefused(String options, ErrorCode code, String mention) {
    assertThatThrownBy(() -> parse(options))
        .message()
        .startsWith("[" + code + "]")
        .contains(mention)
        .doesNotContain("hunter2");
  }

  private static WriteSpec parse(String pairs) {
    Map<String, String> options =
        new HashMap<>(Map.of("format", "kafka", "kafka.bootstrap.servers", "h:1", "topic", "t"));
    for (String pair : pairs.split(" & ")) {
      options.put(pair.split("=", 2)[0], pair.split("=", 2)[1]);
    }
    return WriteParser.parse(options, WriteContext.batch(Mode.ERROR), TableDirectory.NONE);
  }

  private static KafkaSinkSpec kafkaOf(SinkSpec sink) {
    return ((SinkKind.Topic) sink.kind()).kafka();
  }
}
