package io.sluice.merge;

import static io.sluice.merge.Merges.cdc;
import static io.sluice.merge.Merges.merge;
import static io.sluice.testing.TestSpark.values;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.sluice.error.ErrorCode;
import io.sluice.error.Refusals;
import io.sluice.testing.TableTest;
import io.sluice.testing.TestWrite;
import java.util.List;
import java.util.stream.Stream;
import org.apache.spark.sql.functions;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.unsafe.types.UTF8String;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class TextSequenceTest extends TableTest {
  private static final TextOrder ORDER =
      new TextOrder(new Refusals("t"), DataTypes.StringType, "seq");

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          9; 10                                            | CAST(seq AS BIGINT)
          9; 1x; 10                                        | CAST(seq AS BIGINT)
          -2; -1                                           | CAST(seq AS BIGINT)
          9.5; 1.0E7                                       | DECIMAL(38, 18)
          9; 10000000000000000000                          | DECIMAL(38, 0)
          2024-1-9; 2024-1-10                              | CAST(seq AS TIMESTAMP)
          2024-01-01 9:00; 2024-01-01 10:00                | CAST(seq AS TIMESTAMP)
          2024-01-01T10:00:00Z; 2024-01-01T10:00:00.5Z     | CAST(seq AS TIMESTAMP)
          2024-01-01T10:00:00+02:00; 2024-01-01T09:00:00Z  | CAST(seq AS TIMESTAMP)
          12/31/2023; 01/02/2024                           | to_timestamp(seq
          01/02/2024; 02/01/2024                           | to_timestamp(seq
          31.01.2024; 01.02.2024                           | to_timestamp(seq
          Jan 9, 2024; Feb 1, 2024                         | to_timestamp(seq
          01/31/2024 11:00 AM; 01/31/2024 01:00 PM         | to_timestamp(seq
          9:05; 10:05                                      | to_timestamp(seq
          009; 010; 100                                    |
          1; 1.0; 2                                        |
          00001e50; 00002000; 0000200a                     |
          2024-01-09T23:00:00Z; 2024-01-10T01:00:00.5Z     |
          01/30/2024; 02/01/2024                           |
          v10; v9                                          |
          """)
  void onlyAWrongOrderOfNumbersOrTimesIsRefused(String texts, String cast) {
    List<Object> sequences =
        Stream.of(texts.split("; ")).<Object>map(UTF8String::fromString).toList();

    if (cast == null) {
      ORDER.check(sequences, () -> "a key");
    } else {
      assertThatThrownBy(() -> ORDER.check(sequences, () -> "a key")).hasMessageContaining(cast);
    }
  }

  @Test
  @Tag("slow")
  void aStoredSequenceIsComparedTooAndTheAdviceWorks() {
    TestWrite write = cdc(table.write(), "truncate_where", "op = 'T'");
    String columns = "id, colour, seq, op";
    write.append(values(columns, "(1, 'red', '9', 'U'), (2, 'red', '10', 'U')"));

    table.refuses(
        ErrorCode.MERGE_ORDER_WRONG,
        () -> write.append(values(columns, "(1, 'blue', '10', 'U')").coalesce(1)),
        "{id=1} '9' would count as later than '10'",
        "CAST(`seq` AS BIGINT)",
        "refresh=full");
    table.refuses(
        ErrorCode.MERGE_ORDER_WRONG,
        () -> write.append(values(columns, "(1, 'x', '9', 'T'), (1, 'x', '10', 'T')").coalesce(1)),
        "its truncates");

    write
        .with("refresh", "full")
        .append(
            values(columns, "(1, 'red', '9', 'U'), (1, 'blue', '10', 'U')")
                .withColumn("seq", functions.expr("CAST(seq AS BIGINT)")));
    assertThat(table.rows()).containsExactly("1 blue");
  }

  @Test
  @Tag("slow")
  void aFieldCountsOnlyWhereItDecides() {
    TestWrite write =
        merge(table.write(), "primary_keys", "id", "order_by", "day, pos", "scd_type", "2");
    write.append(values("id, day, pos", "(1, 1, '9'), (1, 2, '10')"));

    table.refuses(
        ErrorCode.MERGE_ORDER_WRONG,
        () -> write.append(values("id, day, pos", "(1, 2, '9')").coalesce(1)),
        "CAST(pos AS BIGINT)");
  }
}
