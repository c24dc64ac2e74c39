package io.sluice.spec;

import io.sluice.spec.SinkOptions.Group;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;

/** Every option of a read. docs/options.md is generated from these declarations. */
public final class ReadOptions {
  private static final String TIME = "a date or timestamp";

  public static final Option<String> PATH =
      SinkOptions.PATH.describedAs("The table's or files' folder; `load(path)` sets it.");
  public static final Option<Format> FORMAT =
      Option.ofChoice(
              "format",
              Arrays.stream(Format.values())
                  .filter(format -> format != Format.KAFKA)
                  .map(Format::label)
                  .toList(),
              name -> Format.valueOf(name.toUpperCase(Locale.ROOT)))
          .withDefault(Format.DELTA)
          .describedAs(
              "How the target is stored. Plain files also take Spark's read options for their"
                  + " format.");
  public static final Option<String> VIEW_NAME =
      Option.ofText("pipeline_view_name", "a name")
          .describedAs("Read this [view](views.md) instead of a path.");
  public static final Option<Boolean> AS_STREAM =
      SinkOptions.AS_STREAM
          .defaultingTo("the reader's")
          .describedAs("Must agree with `read` or `readStream`.");
  public static final Option<String> READER_KWARG =
      Option.ofAnyText("reader_kwargs.<key>")
          .describedAs("One of Delta's options below, or of the file format's.");
  public static final Option<String> FS_SETTING =
      SinkOptions.FS_SETTING.describedAs("A Hadoop file system setting for this read.");

  public static final Option<Boolean> SHARED =
      SinkOptions.SHARED.describedAs("The table must be shared. Any `shared.*` option implies it.");
  public static final Option<String> WRITER_ID =
      SinkOptions.WRITER_ID.describedAs("Read this writer's rows, without the writer column.");
  public static final Option<String> WRITER_COLUMN =
      SinkOptions.WRITER_COLUMN
          .defaultingTo("the table's")
          .describedAs("Must agree with the table.");
  public static final Option<String> WRITER_PREDICATE =
      SinkOptions.WRITER_PREDICATE.describedAs("Read the rows of the writer with this predicate.");
  public static final Option<String> PIPELINE_NAME =
      SinkOptions.PIPELINE_NAME.describedAs("With `shared`, part of the default writer id.");
  public static final Option<String> NODE_NAME =
      SinkOptions.NODE_NAME.describedAs("With `shared`, part of the default writer id.");

  public static final Option<Long> VERSION_AS_OF =
      Option.ofCount("versionAsOf").describedAs("Read this version, with the owners that it had.");
  public static final Option<String> TIMESTAMP_AS_OF =
      Option.ofText("timestampAsOf", TIME).describedAs("Read the version that was current then.");
  public static final Option<Long> ENDING_VERSION =
      Option.ofCount("endingVersion").describedAs("The last version of a change feed.");
  public static final Option<String> ENDING_TIMESTAMP =
      Option.ofText("endingTimestamp", TIME).describedAs("The same, by time.");

  public static final Option<Boolean> READ_CHANGE_FEED =
      flag("readChangeFeed", "Read Delta's change feed instead of the rows.");
  public static final Option<Boolean> READ_CHANGE_DATA =
      flag("readChangeData", "An older name of `readChangeFeed`.");
  public static final Option<String> STARTING_VERSION =
      matching("startingVersion", "a version, or `latest`", "\\d{1,18}|latest")
          .describedAs("The first version of a stream or change feed.");
  public static final Option<String> STARTING_TIMESTAMP =
      Option.ofText("startingTimestamp", TIME).describedAs("The same, by time.");

  public static final Group TARGET =
      new Group(
          "Reads: the target",
          List.of(
              PATH,
              SinkOptions.TABLE_NAME,
              SinkOptions.SCHEMA_NAME,
              SinkOptions.CATALOG_NAME,
              FORMAT,
              VIEW_NAME,
              AS_STREAM,
              READER_KWARG,
              FS_SETTING,
              SinkOptions.DFS_SETTING));
  public static final Group WRITER =
      new Group(
          "Reads: one writer",
          List.of(SHARED, WRITER_ID, WRITER_COLUMN, WRITER_PREDICATE, PIPELINE_NAME, NODE_NAME));
  public static final Group DELTA_BATCH =
      new Group(
          "Reads: Delta's, for `read`",
          List.of(VERSION_AS_OF, TIMESTAMP_AS_OF, ENDING_VERSION, ENDING_TIMESTAMP));
  public static final Group DELTA_CHANGES =
      new Group(
          "Reads: Delta's, for streams and change feeds",
          List.of(READ_CHANGE_FEED, READ_CHANGE_DATA, STARTING_VERSION, STARTING_TIMESTAMP));
  public static final Group DELTA_STREAM =
      new Group(
          "Reads: Delta's, for `readStream`",
          List.of(
              matching("maxFilesPerTrigger", "a whole number, 1 or more", "[1-9]\\d{0,8}")
                  .defaultingTo("`1000`")
                  .describedAs("The most files in one batch."),
              matching("maxBytesPerTrigger", "a size such as `10g`", "[1-9]\\d*[kmgtp]?b?")
                  .describedAs("About the most bytes in one batch."),
              flag(
                  "skipChangeCommits",
                  "Pass over commits that remove rows, with the rows they add."),
              flag("ignoreChanges", "Deliver the files that such commits add; rows may repeat."),
              flag("ignoreDeletes", "Pass over commits that only remove files."),
              flag("ignoreFileDeletion", "An older name of `ignoreChanges`."),
              Option.ofBoolean("failOnDataLoss")
                  .withDefault(true)
                  .describedAs("Fail if commits have expired from the log unread."),
              Option.ofText("excludeRegex", "a regular expression")
                  .describedAs("Leave out the files whose paths match."),
              Option.ofText("schemaTrackingLocation", "a folder in the checkpoint")
                  .describedAs("Where Delta tracks renamed, dropped and widened columns."),
              Option.ofText("schemaLocation", "a folder in the checkpoint")
                  .describedAs("Another name of `schemaTrackingLocation`."),
              Option.ofText("streamingSourceTrackingId", "text")
                  .describedAs("Tells apart two tracked reads of one table."),
              consent("allowSourceColumnRename", "renamed"),
              consent("allowSourceColumnDrop", "dropped"),
              consent("allowSourceColumnTypeChange", "widened")));

  public static final List<Group> GROUPS =
      List.of(TARGET, WRITER, DELTA_BATCH, DELTA_CHANGES, DELTA_STREAM);

  private ReadOptions() {}

  /** The options that select the rows which a sink owns. */
  public static Map<String, String> naming(Sharing sharing) {
    Map<String, String> options = new HashMap<>();
    if (sharing instanceof Sharing.ByColumn byColumn) {
      options.put(SHARED.key(), "true");
      byColumn.writerId().ifPresent(id -> options.put(WRITER_ID.key(), id));
      byColumn.column().ifPresent(column -> options.put(WRITER_COLUMN.key(), column));
    } else if (sharing instanceof Sharing.ByPredicate byPredicate) {
      byPredicate.writerId().ifPresent(id -> options.put(WRITER_ID.key(), id));
      options.put(WRITER_PREDICATE.key(), byPredicate.predicate());
    }
    return options;
  }

  private static Option<Boolean> flag(String key, String description) {
    return Option.ofBoolean(key).withDefault(false).describedAs(description);
  }

  private static Option<String> consent(String key, String change) {
    return Option.ofText(key, "a version, or `always`")
        .describedAs("Let a tracked stream go on past a %s column.".formatted(change));
  }

  /** Delta itself would look at the value only once the query runs. */
  private static Option<String> matching(String key, String accepts, String pattern) {
    return Option.of(
        key,
        accepts,
        List.of(),
        text ->
            Optional.of(text.strip().toLowerCase(Locale.ROOT))
                .filter(value -> value.matches(pattern)));
  }
}
