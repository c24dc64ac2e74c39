package io.sluice.source;

import static io.sluice.source.Reading.assertFails;
import static io.sluice.source.Reading.stream;
import static io.sluice.testing.TestSpark.values;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.sluice.error.ErrorCode;
import io.sluice.source.Reading.Consumer;
import io.sluice.testing.TableTest;
import io.sluice.testing.TestWrite;
import java.util.List;
import java.util.function.Supplier;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.streaming.StreamingQuery;
import org.apache.spark.sql.streaming.Trigger;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("slow")
class WriterStreamTest extends TableTest {
  private static final String WRITER = "shared.writer_id";

  private Consumer consumer;

  @BeforeEach
  void createConsumer() {
    consumer = new Consumer(lake.resolve("checkpoint"));
  }

  @Test
  void checkpointMayNarrowToOneWriterButNotWidenAgain() {
    table.writer("east").append(1);
    table.writer("west").append(10);
    assertThat(consumer.drain(stream(table))).containsExactly("east 1", "west 10");
    table.writer("east").append(2);
    table.writer("west").append(11);

    assertThat(consumer.drain(stream(table, WRITER, "east"))).containsExactly("2");

    table.writer("west").append(12);
    assertFails(ErrorCode.CHECKPOINT_CONFLICT, () -> consumer.drain(stream(table)), "no writer");
  }

  @Test
  void checkpointOfAChangeFeedFollowsOneWriter() {
    table.writer("east").with("metadata.properties.delta.enableChangeDataFeed", "true").append(1);
    table.writer("west").append(10);
    assertThat(consumer.drain(stream(table, WRITER, "east", "readChangeFeed", "true"))).hasSize(1);

    table.writer("west").append(11);
    assertFails(
        ErrorCode.CHECKPOINT_CONFLICT,
        () -> consumer.drain(stream(table, WRITER, "west", "readChangeFeed", "true")),
        "'east'");
  }

  @Test
  void survivesCompactionAndOtherWritersRefreshesOfMixedFiles() {
    table.writer("east").append(1);
    table.writer("west").append(10);
    table.sql("OPTIMIZE $t");
    assertThat(consumer.drain(stream(table, WRITER, "east"))).containsExactly("1");

    table.writer("east").append(2);
    table.sql("OPTIMIZE $t");
    table.writer("west").with("refresh", "full").append(11);
    table.writer("east").append(3);
    table.writer("west").reset();
    table.writer("west").append(values("id, note", "(12, 'new column')"));

    assertThat(consumer.drain(stream(table, WRITER, "east"))).containsExactly("2 null", "3 null");
    assertFails(
        ErrorCode.CHECKPOINT_CONFLICT,
        () -> consumer.drain(stream(table, WRITER, "west")),
        "'east'");
  }

  @Test
  void aRestartInsideACommitLosesAndRepeatsNothingAndStopsAtTheWritersReset() {
    TestWrite east = table.writer("east").with("maxRecordsPerFile", "1");
    east.append(1, 2);
    table.writer("west").with("maxRecordsPerFile", "1").append(10, 11);
    Supplier<Dataset<Row>> rows = () -> stream(table, WRITER, "east", "maxFilesPerTrigger", "1");

    consumer.crashAfter(1);
    assertThatThrownBy(() -> consumer.drain(rows.get())).hasMessageContaining("crash");
    table.writer("west").overwrite(12);
    east.append(3, 4);
    consumer.crashAfter(2);
    assertThatThrownBy(() -> consumer.drain(rows.get())).hasMessageContaining("crash");
    consumer.drain(rows.get());

    assertThat(consumer.rows()).containsExactly("1", "2", "3", "4");
    assertThat(consumer.batches).hasSize(4);

    east.reset();
    for (int restart = 0; restart < 2; restart++) {
      assertFails(
          ErrorCode.SOURCE_ROWS_REMOVED,
          () -> consumer.drain(rows.get()),
          "writer 'east'",
          "version 4",
          "refresh=reset",
          "purge()",
          "new checkpoint");
    }
  }

  @Test
  void aRunningStreamFollowsItsPredicateAsClaimsChangeUntilItsOwnPartialOverwrite() {
    TestWrite low = table.write("shared.where", "id < 10");
    TestWrite wide = table.write(WRITER, "wide", "shared.where", "id < 20");
    low.append(1);
    wide.append(11);
    table.sql("OPTIMIZE $t");
    wide.append(12);

    StreamingQuery query =
        consumer.start(stream(table, WRITER, "wide"), Trigger.ProcessingTime(100));
    query.processAllAvailable();
    low.reset();
    wide.append(2);
    query.processAllAvailable();

    assertThat(consumer.rows()).containsExactly("11", "12", "2");
    wide.with("replaceWhere", "id = 2").overwrite(2);
    assertFails(ErrorCode.SOURCE_ROWS_REMOVED, query::processAllAvailable, "writer 'wide'");
  }

  @Test
  void aRemovalThatNoWriterOwnsFailsItUnlessDeltasOptionsSayOtherwise() {
    table.writer("east").append(1);
    table.writer("west").append(10);
    table.writer("east").overwrite(2);
    table.sql("INSERT INTO $t VALUES ('east', 3), ('west', 11)");
    table.sql("DELETE FROM $t WHERE id = 10");

    assertFails(
        ErrorCode.SOURCE_ROWS_REMOVED,
        () -> eastFrom(3, "failOnDataLoss"),
        "version 4 (DELETE)",
        "no writer",
        "refresh=reset");
    assertFails(ErrorCode.SOURCE_ROWS_REMOVED, () -> eastFrom(0, "ignoreDeletes"), "version 2");
    assertThat(eastFrom(3, "ignoreDeletes")).containsExactly("3");
    assertThat(eastFrom(0, "skipChangeCommits")).containsExactly("1", "3");
    assertThat(eastFrom(0, "ignoreChanges")).containsExactly("1", "2", "3");
  }

  @Test
  void withNoWriterItIsDeltasOwnStream() {
    table.writer("east").append(1);
    table.writer("west").append(10);

    assertThat(
            consumer.drain(
                stream(table, "maxBytesPerTrigger", "1b", "startingTimestamp", "2020-01-01")))
        .containsExactly("east 1", "west 10");
    assertThat(consumer.batches).hasSize(2);
  }

  private List<String> eastFrom(int version, String flag) {
    return new Consumer(lake.resolve(flag + version))
        .drain(
            stream(
                table, WRITER, "east", "startingVersion", Integer.toString(version), flag, "true"));
  }
}
