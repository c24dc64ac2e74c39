package io.sluice.merge;

import static io.sluice.merge.Merges.cdc;
import static io.sluice.merge.Merges.events;
import static io.sluice.merge.Merges.merge;
import static io.sluice.testing.TestSpark.values;

import io.sluice.error.ErrorCode;
import io.sluice.testing.TableTest;
import io.sluice.testing.TestWrite;
import java.util.Arrays;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class MergeRefusalsTest extends TableTest {
  /** An option that starts with a dot is in merge_cdc_options. */
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
          mode=merge                                                 | OPTION_MISSING     | primary_keys
          primary_keys=id                                            | OPTION_CONFLICT    | mode=merge
          .primary_keys=id; primary_keys=seq                         | OPTION_CONFLICT    | different columns
          .primary_keys=id,,seq                                      | OPTION_INVALID     | not a list of names
          .primary_keys=id, ID                                       | OPTION_INVALID     | listed twice
          .primary_key=id                                            | OPTION_UNKNOWN     | merge_cdc_options.primary_keys
          .primary_keys=idd                                          | SCHEMA_MISMATCH    | Did you mean 'id'
          .primary_keys=id; .order_by=sq                             | SCHEMA_MISMATCH    | Did you mean 'seq'
          .primary_keys=id; format=parquet                           | UNSUPPORTED        | format=delta
          .primary_keys=id; mode=overwrite                           | OPTION_CONFLICT    | refresh=full
          .primary_keys=id; .scd_type=3                              | OPTION_INVALID     | 1, 2
          .primary_keys=id; .scd_type=2                              | OPTION_MISSING     | order_by
          .primary_keys=id; .include_columns=op; .exclude_columns=op | OPTION_CONFLICT    | Keep one
          .primary_keys=id; .exclude_columns=ID                      | OPTION_CONFLICT    | the key 'id'
          .primary_keys=id; .exclude_columns=color                   | SCHEMA_MISMATCH    | Did you mean 'colour'
          .primary_keys=id; .track_history_columns=op                | OPTION_CONFLICT    | scd_type=2
          .primary_keys=id; .truncate_where=true                     | OPTION_MISSING     | order_by
          .primary_keys=id; .delete_where=rand() < 1                 | EXPRESSION_INVALID | not deterministic
          .primary_keys=id; .delete_where=op                         | EXPRESSION_INVALID | not BOOLEAN
          .primary_keys=id; .snapshot_version=1                      | OPTION_CONFLICT    | from_snapshot
          .primary_keys=id; .from_snapshot=true; .order_by=seq       | OPTION_CONFLICT    | snapshot_version
          .primary_keys=id; .from_snapshot=true; .snapshot_version=x | OPTION_INVALID     | a date or a timestamp
          .primary_keys=id; .order_by=seq; .prune_before=soon        | OPTION_INVALID     | INT
          .primary_keys=id; .order_by=seq; .scd_type=2; .truncate_where=true | OPTION_CONFLICT | scd_type=1
          .primary_keys=id; .order_by=seq; .scd_type=2; .end_at_column_name=id | OPTION_CONFLICT | end column
          .primary_keys=id; .order_by=seq; .scd_type=2; .track_history_columns=op; .exclude_columns=op | OPTION_CONFLICT | does not store
          """)
  void badOptionsAreRefusedBeforeAnyWork(String options, ErrorCode code, String mention) {
    String[] pairs =
        Arrays.stream(options.split("; "))
            .flatMap(
                option ->
                    Arrays.stream(option.replaceFirst("^\\.", "merge_cdc_options.").split("=", 2)))
            .toArray(String[]::new);

    table.refusesAtOnce(code, () -> table.write(pairs).append(events("1 red @1")), mention);
  }

  @Test
  void aNullKeyOrSequenceFailsTheWrite() {
    TestWrite write = cdc(table.write());

    table.refuses(
        ErrorCode.VALUE_INVALID,
        () -> write.append(values("id, seq, op", "(1, 1, 'U'), (2, NULL, 'D')").coalesce(1)),
        "order_by column seq is NULL for the key (2)");
    table.refuses(
        ErrorCode.VALUE_INVALID,
        () -> write.append(values("id, seq, op", "(1, 1, 'U'), (NULL, 1, 'U')").coalesce(1)),
        "key column id is NULL",
        "null_equals_null");
  }

  @Test
  void aValueInTheEndColumnIsNotLostInSilence() {
    table.refuses(
        ErrorCode.VALUE_INVALID,
        () ->
            cdc(table.write(), "scd_type", "2", "end_at_column_name", "colour")
                .append(events("1 red @1")),
        "fills itself");
  }

  @Test
  void aTableWithRepeatedKeysIsNotCollapsed() {
    table.write().append(1, 1);

    table.refuses(
        ErrorCode.MERGE_TARGET_INVALID,
        () -> merge(table.write(), "primary_keys", "id").append(1),
        "{id=1} has 2 rows");
  }
}
