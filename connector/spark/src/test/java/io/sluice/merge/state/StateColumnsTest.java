package io.sluice.merge.state;

import static io.sluice.merge.Merges.cdc;
import static io.sluice.merge.Merges.events;
import static io.sluice.merge.Merges.merge;
import static io.sluice.testing.TestSpark.values;
import static org.assertj.core.api.Assertions.assertThat;

import io.sluice.error.ErrorCode;
import io.sluice.merge.Merges;
import io.sluice.testing.TableTest;
import io.sluice.testing.TestWrite;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The hidden state follows the table's columns, and keeps to the sequence that ordered it. */
@Tag("slow")
class StateColumnsTest extends TableTest {
  private static final String MAPPING = "delta.columnMapping.mode";

  @Test
  void aCommentOnANestedFieldIsNoChangeOfTheColumns() {
    TestWrite write =
        cdc(table.write("schema_definition", "id INT, home STRUCT<city: STRING COMMENT 'town'>"));
    Dataset<Row> event = values("id, home, seq, op", "(1, named_struct('city', 'York'), 5, 'U')");
    write.append(event);

    assertThat(write.append(event).committer()).isEqualTo("none");
  }

  /** The late event's value shows only if the state has forgotten the dropped column's. */
  @ParameterizedTest
  @CsvSource(
      quoteCharacter = '"',
      value = {"DATE, DATE'2024-01-02', 2024-01-02", "STRING, 'new', new"})
  void aColumnThatIsDroppedAndAddedAgainStartsEmpty(String type, String literal, String text) {
    TestWrite write = cdc(table.write(MAPPING, "name"), "ignore_null_updates", "true");
    write.append(values("id, a, w, seq, op", "(1, 7, 'old', 5, 'U'), (2, 7, 'old', 5, 'D')"));
    write.append(values("id, a, seq, op", "(1, 8, 9, 'U')"));
    table.sql("ALTER TABLE $t DROP COLUMN w");
    table.sql("ALTER TABLE $t ADD COLUMN w " + type);

    write.append(
        values(
            "id, a, w, seq, op", "(1, 0, %1$s, 1, 'U'), (2, 0, %1$s, 1, 'U')".formatted(literal)));

    assertThat(table.rows()).containsExactly("1 8 " + text);
  }

  @Test
  void aColumnThatPlainDeltaRewroteInAnotherTypeStartsAnew() {
    cdc(table.write()).append(events("1 red @5, 2 @5"));
    values("id, colour", "(1, DATE'2024-01-02')")
        .write()
        .format("delta")
        .mode("overwrite")
        .option("overwriteSchema", true)
        .save(table.path());

    cdc(table.write()).append(values("id, seq, op", "(1, 1, 'U'), (2, 1, 'U'), (3, 1, 'U')"));

    assertThat(table.rows()).containsExactly("1 2024-01-02", "3 null");
  }

  /** Only the state knows that a came at 1 and the box at 5, so that an event at 3 sets a alone. */
  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void renamedKeysColumnsAndFieldsKeepTheirState(boolean isMappedAtFirst) {
    cdc(table.write(MAPPING, isMappedAtFirst ? "name" : "none"), "ignore_null_updates", "true")
        .append(
            values(
                "id, a, box, seq, op",
                "(1, 1, NULL, 1, 'U'), (1, NULL, array(named_struct('x', 5, 'z', 'old')), 5, 'U'),"
                    + " (2, NULL, NULL, 5, 'D')"));
    table.sql("ALTER TABLE $t SET TBLPROPERTIES ('%s' = 'name')".formatted(MAPPING));
    table.sql("ALTER TABLE $t RENAME COLUMN id TO key");
    table.sql("ALTER TABLE $t RENAME COLUMN a TO b");
    table.sql("ALTER TABLE $t RENAME COLUMN box.element.x TO y");
    table.sql("ALTER TABLE $t DROP COLUMN box.element.z");
    table.sql("ALTER TABLE $t ADD COLUMN box.element.z DATE");
    table.sql("ALTER TABLE $t RENAME COLUMN box TO a");

    cdc(table.write(), "ignore_null_updates", "true", "primary_keys", "key")
        .append(
            values(
                "key, b, a, seq, op",
                "(1, 3, array(named_struct('y', 3)), 3, 'U'), (2, 3, NULL, 3, 'U')"));

    assertThat(table.rows("key", "b", "a")).containsExactly("1 3 [{5, null}]");
  }

  @Test
  void aHistoryKeepsItsCollapsedEventsUnderRenamedColumns() {
    TestWrite write = cdc(table.write(MAPPING, "name"), "scd_type", "2");
    write.append(events("1 red @1, 1 red @3"));
    table.sql("ALTER TABLE $t RENAME COLUMN __start_at TO since");
    table.sql("ALTER TABLE $t RENAME COLUMN colour TO hue");

    merge(write, "start_at_column_name", "since")
        .append(events("1 blue @2").withColumnRenamed("colour", "hue"));

    assertThat(table.rows()).containsExactly("1 blue 2 3", "1 red 1 2", "1 red 3 null");
  }

  @Test
  void aStoredSequenceMayBeRenamedButNotDropped() {
    TestWrite write = merge(table.write(MAPPING, "name"), "primary_keys", "id");
    merge(write, "order_by", "seq").append(values("id, a, seq", "(1, 'red', 5)"));
    table.sql("ALTER TABLE $t RENAME COLUMN seq TO lsn");
    TestWrite renamed = merge(write, "order_by", "lsn");
    renamed.append(values("id, a, lsn", "(1, 'stale', 1), (2, 'blue', 1)"));
    assertThat(table.rows()).containsExactly("1 red 5", "2 blue 1");

    table.sql("ALTER TABLE $t DROP COLUMN lsn");
    table.sql("ALTER TABLE $t ADD COLUMN lsn INT");

    table.refuses(
        ErrorCode.MERGE_STATE_CONFLICT,
        () -> renamed.append(values("id, a, lsn", "(1, 'stale', 1)")),
        "column lsn",
        "RESTORE");
  }

  @ParameterizedTest
  @CsvSource({"1, op", "1, 'op, lsn, version'", "2, 'op, lsn, version'"})
  void anotherSequenceColumnIsRefused(String type, String excluded) {
    TestWrite write = cdc(table.write(), "scd_type", type, "exclude_columns", excluded);
    String columns = "id, colour, lsn, version, op";
    merge(write, "order_by", "lsn").append(values(columns, "(1, 'red', 9000, 1, 'U')"));
    TestWrite byVersion = merge(write, "order_by", "version");

    table.refusesAtOnce(
        ErrorCode.MERGE_STATE_CONFLICT,
        () -> byVersion.append(values(columns, "(1, 'blue', 9001, 2, 'U')")),
        "ordered by [lsn]",
        "[version]",
        "refresh=full");

    byVersion.with("refresh", "full").append(values(columns, "(1, 'blue', 9001, 2, 'U')"));
    assertThat(table.rows("colour")).containsExactly("blue");
  }

  @Test
  void eachNodeNamesTheSequenceItsOwnWayButCannotChangeIt() {
    TestWrite live = cdc(table.write("node_name", "live"));
    TestWrite backfill =
        cdc(table.write("node_name", "backfill"), "flows", Merges.flows("live", "seq"));
    live.append(events("1 red @5"));
    merge(backfill, "order_by", "turn", "exclude_columns", "turn, op")
        .append(events("1 stale @1, 2 blue @1").withColumnRenamed("seq", "turn"));
    cdc(table.write()).append(events("3 pink @1"));

    assertThat(table.rows()).containsExactly("1 red", "2 blue", "3 pink");
    table.refusesAtOnce(
        ErrorCode.MERGE_STATE_CONFLICT,
        () ->
            merge(live, "order_by", "version", "exclude_columns", "version, op")
                .append(events("1 blue @2").withColumnRenamed("seq", "version")),
        "[version]");
  }
}
