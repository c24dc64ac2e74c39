package io.sluice.spec;

import static io.sluice.spec.OptionTrait.CDC;
import static io.sluice.spec.OptionTrait.IMPLIES_MERGE;
import static io.sluice.spec.OptionTrait.STORED_FOR_ROWS;

import java.util.List;

/** The options of a CDC merge. A table stores all but those that describe one write. */
public final class MergeOptions {
  private static final String PREFIX = "merge_cdc_options.";
  private static final String COLUMNS = "column names, comma-separated or as a JSON list";
  private static final String SQL = "a SQL condition";

  public static final Option<String> KEYS =
      Option.ofText(PREFIX + "primary_keys", COLUMNS)
          .defaultingTo("`primary_keys`")
          .describedAs("The columns that identify a row.")
          .with(IMPLIES_MERGE, STORED_FOR_ROWS);
  public static final Option<String> SINK_KEYS =
      Option.ofText("primary_keys", COLUMNS)
          .describedAs("The same, for the modes `merge` and `update`. It implies no mode.")
          .with(CDC, STORED_FOR_ROWS);
  public static final Option<String> ORDER_BY =
      Option.ofText(PREFIX + "order_by", COLUMNS)
          .defaultingTo("the later write wins")
          .describedAs("The sequence that orders a key's events. The target need not store it.")
          .with(IMPLIES_MERGE, STORED_FOR_ROWS);
  public static final Option<String> ORDER_BY_EXPRESSION =
      Option.ofText(PREFIX + "order_by_expression", "SQL")
          .defaultingTo("`order_by`")
          .describedAs("What `order_by` was computed from, so that a change of it is refused.")
          .with(IMPLIES_MERGE);
  public static final Option<String> FLOWS =
      Option.ofText(PREFIX + "flows", "a JSON list of `{node_name, order_by}`")
          .describedAs("The table's other flows, whose sequences are on the scale of this one's.")
          .with(IMPLIES_MERGE);
  public static final Option<Integer> SCD_TYPE =
      Option.ofChoice(PREFIX + "scd_type", List.of("1", "2"), Integer::valueOf)
          .withDefault(1)
          .describedAs("`1` keeps each key's latest row, `2` its history.")
          .with(IMPLIES_MERGE, STORED_FOR_ROWS);
  public static final Option<String> DELETE_WHERE =
      Option.ofText(PREFIX + "delete_where", SQL)
          .describedAs("An event for which this is TRUE deletes its key.")
          .with(IMPLIES_MERGE, STORED_FOR_ROWS);
  public static final Option<String> TRUNCATE_WHERE =
      Option.ofText(PREFIX + "truncate_where", SQL)
          .describedAs("Such an event deletes every key as of its sequence. SCD type 1 only.")
          .with(IMPLIES_MERGE, STORED_FOR_ROWS);
  public static final Option<String> INCLUDE =
      Option.ofText(PREFIX + "include_columns", COLUMNS)
          .defaultingTo("all")
          .describedAs("Store only these columns, and the keys.")
          .with(IMPLIES_MERGE, STORED_FOR_ROWS);
  public static final Option<String> EXCLUDE =
      Option.ofText(PREFIX + "exclude_columns", COLUMNS)
          .describedAs("Store all but these.")
          .with(IMPLIES_MERGE, STORED_FOR_ROWS);
  public static final Option<String> TRACK =
      Option.ofText(PREFIX + "track_history_columns", COLUMNS)
          .defaultingTo("all but the sequence")
          .describedAs("Only a change in these starts a version; others change it in place.")
          .with(IMPLIES_MERGE, STORED_FOR_ROWS);
  public static final Option<String> TRACK_EXCEPT =
      Option.ofText(PREFIX + "track_history_except_columns", COLUMNS)
          .describedAs("Track all but these and the sequence.")
          .with(IMPLIES_MERGE, STORED_FOR_ROWS);
  public static final Option<Boolean> IGNORE_NULL_UPDATES =
      Option.ofBoolean(PREFIX + "ignore_null_updates")
          .withDefault(false)
          .describedAs("A NULL, also in a struct's field, keeps the earlier value.")
          .with(IMPLIES_MERGE, STORED_FOR_ROWS);
  public static final Option<String> IGNORE_NULLS_IN =
      Option.ofText(PREFIX + "ignore_null_updates_columns", COLUMNS)
          .describedAs("Ignore NULL updates only in these; in the others, a NULL is stored.")
          .with(IMPLIES_MERGE, STORED_FOR_ROWS);

  public static final Option<String> IGNORE_NULLS_EXCEPT =
      Option.ofText(PREFIX + "ignore_null_updates_except_columns", COLUMNS)
          .describedAs("Ignore NULL updates in all but these.")
          .with(IMPLIES_MERGE, STORED_FOR_ROWS);

  public static final Option<Boolean> NULL_EQUALS_NULL =
      Option.ofBoolean(PREFIX + "null_equals_null")
          .withDefault(false)
          .describedAs("NULL is a key value like any other, instead of failing the write.")
          .with(IMPLIES_MERGE, STORED_FOR_ROWS);
  public static final Option<String> START_COLUMN =
      Option.ofText(PREFIX + "start_at_column_name", "a column name")
          .withDefault("__start_at")
          .describedAs("The sequence at which a version starts.")
          .with(IMPLIES_MERGE, STORED_FOR_ROWS);
  public static final Option<String> END_COLUMN =
      Option.ofText(PREFIX + "end_at_column_name", "a column name")
          .withDefault("__end_at")
          .describedAs("The sequence at which it ends; NULL while it is current.")
          .with(IMPLIES_MERGE, STORED_FOR_ROWS);
  public static final Option<Boolean> FROM_SNAPSHOT =
      Option.ofBoolean(PREFIX + "from_snapshot")
          .withDefault(false)
          .describedAs("The input is the whole data set: a key that it lacks is deleted.")
          .with(IMPLIES_MERGE, STORED_FOR_ROWS);
  public static final Option<String> SNAPSHOT_VERSION =
      Option.ofText(PREFIX + "snapshot_version", "a whole number, a date or a timestamp")
          .defaultingTo("the time of the write, or the last number plus 1")
          .describedAs("A snapshot that is not newer than the last one is skipped.")
          .with(IMPLIES_MERGE);
  public static final Option<String> SNAPSHOT_VERSION_TYPE =
      Option.ofText(PREFIX + "snapshot_version_type", "a SQL type")
          .defaultingTo("what the version looks like")
          .describedAs("For a version that is a string, a fraction or, in hexadecimal, binary.")
          .with(IMPLIES_MERGE);
  public static final Option<String> SNAPSHOT_NOTE =
      Option.ofAnyText(PREFIX + "snapshot_note")
          .describedAs("Committed with the version. The runner resumes a snapshot function by it.")
          .with(IMPLIES_MERGE);
  public static final Option<Boolean> ALLOW_EMPTY_SNAPSHOT =
      Option.ofBoolean(PREFIX + "allow_empty_snapshot")
          .withDefault(false)
          .describedAs("Let a snapshot with no rows delete every key.")
          .with(IMPLIES_MERGE);
  public static final Option<String> PRUNE_BEFORE =
      Option.ofText(PREFIX + "prune_before", "a sequence value; a JSON list for a compound one")
          .describedAs("Forget the hidden state of the keys whose last event is older.")
          .with(IMPLIES_MERGE);
  public static final Option<Long> NO_RESTORE_AFTER =
      Option.ofCount(PREFIX + "no_restore_after")
          .describedAs(
              "The last merge's version. Says that no later commit that the log has dropped was a"
                  + " `RESTORE`, `CLONE` or `REPLACE`.")
          .with(IMPLIES_MERGE);

  public static final List<Option<?>> ALL =
      List.of(
          SINK_KEYS,
          KEYS,
          ORDER_BY,
          ORDER_BY_EXPRESSION,
          FLOWS,
          SCD_TYPE,
          DELETE_WHERE,
          TRUNCATE_WHERE,
          INCLUDE,
          EXCLUDE,
          TRACK,
          TRACK_EXCEPT,
          IGNORE_NULL_UPDATES,
          IGNORE_NULLS_IN,
          IGNORE_NULLS_EXCEPT,
          NULL_EQUALS_NULL,
          START_COLUMN,
          END_COLUMN,
          FROM_SNAPSHOT,
          SNAPSHOT_VERSION,
          SNAPSHOT_VERSION_TYPE,
          SNAPSHOT_NOTE,
          ALLOW_EMPTY_SNAPSHOT,
          PRUNE_BEFORE,
          NO_RESTORE_AFTER);

  private MergeOptions() {}
}
