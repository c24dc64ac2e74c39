package io.sluice.source;

import static io.sluice.testing.ScriptedLogStore.beforeNextCommit;
import static io.sluice.testing.TestSpark.session;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.sluice.Sluice;
import io.sluice.api.ExpectationResult;
import io.sluice.api.WriteResult;
import io.sluice.error.ErrorCode;
import io.sluice.testing.TableTest;
import io.sluice.testing.TestSpark;
import io.sluice.testing.TestStream;
import io.sluice.testing.TestTable;
import io.sluice.testing.TestWrite;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.streaming.DataStreamWriter;
import org.apache.spark.sql.streaming.StreamingQuery;
import org.apache.spark.sql.streaming.StreamingQueryListener;
import org.apache.spark.sql.streaming.StreamingQueryProgress;
import org.apache.spark.sql.streaming.Trigger;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("slow")
class StreamTest extends TableTest {
  private static final String POSITIVE = "expect_or_quarantine.positive";

  private TestStream stream;

  @Override
  protected TestTable tableAt(Path folder) {
    stream = TestStream.in(folder.getParent());
    return TestTable.remote(folder);
  }

  @Test
  @Tag("quick")
  void replayedBatchDoublesNeitherRowsNorRejects() {
    TestWrite write = table.write(POSITIVE, "id > 0");
    stream.add(7, 8, -1).run(write);
    stream.forgetLastBatch();

    StreamingQuery replay = stream.run(write);

    assertThat(Sluice.resultOf(replay.lastProgress()).orElseThrow().committer()).isEqualTo("none");
    assertThat(table.ids()).containsExactly(7, 8);
    assertThat(table.quarantine().ids()).containsExactly(-1);
    assertThat(table.commits()).isEqualTo(1);
  }

  @Test
  void batchesGoThroughTheV2WriterAndKernelAndKeepPartitionBy() {
    stream.add(1, 2).add(3);

    StreamingQuery query =
        TestStream.run(
            stream.writer(
                stream.rows().selectExpr("id", "id % 2 AS `Odd.Id`"),
                table.write().partitionBy("odd.id")));

    assertThat(
            ((org.apache.spark.sql.execution.streaming.runtime.StreamingQueryWrapper) query)
                .streamingQuery()
                .lastExecution()
                .executedPlan()
                .nodeName())
        .isEqualTo("WriteToDataSourceV2");
    assertThat(Sluice.resultOf(query)).isEqualTo(new WriteResult(3, 3, 0, 0, "kernel", List.of()));
    assertThat(table.dataFiles()).allMatch(file -> file.startsWith("Odd.Id="));
    assertThat(table.rows()).containsExactly("1 1", "2 0", "3 1");
  }

  @Test
  void clusterByAndTheDeltaSparkRouteWork() {
    TestWrite write = table.write("delta.constraints.small", "id < 9");
    stream.add(1).add(2);

    assertThat(
            Sluice.resultOf(TestStream.run(stream.writer(stream.rows(), write).clusterBy("id")))
                .committer())
        .isEqualTo("delta-spark");
    stream.forgetLastBatch();
    stream.add(9);

    assertThatThrownBy(() -> stream.run(write)).hasMessageContaining("CONSTRAINT_VIOLATED");
    assertThat(table.ids()).containsExactly(1, 2);
    assertThat(table.<Object>detail("clusteringColumns").toString()).contains("id");
  }

  @Test
  void listenerGetsEachBatchsCountsAndTolerancesApplyToEachBatch() {
    List<StreamingQueryProgress> seen = new CopyOnWriteArrayList<>();
    StreamingQueryListener listener =
        new StreamingQueryListener() {
          @Override
          public void onQueryStarted(QueryStartedEvent event) {}

          @Override
          public void onQueryProgress(QueryProgressEvent event) {
            seen.add(event.progress());
          }

          @Override
          public void onQueryTerminated(QueryTerminatedEvent event) {}
        };
    TestWrite write =
        table.write(
            "expect_or_drop.small",
            "id < 5",
            "expectations",
            "[{\"name\": \"positive\", \"expr\": \"id > 0\", \"action\": \"fail\", \"tolerance\":"
                + " {\"abs\": 1}}]");
    stream.add(1, -1).add(-2, 5, 6).add(-3, -4);
    session().streams().addListener(listener);
    try {
      assertThatThrownBy(() -> stream.run(write))
          .hasMessageContaining("[EXPECTATION_FAILED]")
          .hasMessageContaining("'positive'");
      TestSpark.drainEvents();
    } finally {
      session().streams().removeListener(listener);
    }

    assertThat(seen)
        .map(progress -> Sluice.resultOf(progress).orElseThrow())
        .containsExactly(
            new WriteResult(
                2,
                2,
                0,
                0,
                "kernel",
                List.of(
                    new ExpectationResult("positive", "fail", 1, 1),
                    new ExpectationResult("small", "drop", 2, 0))),
            new WriteResult(
                3,
                1,
                0,
                2,
                "kernel",
                List.of(
                    new ExpectationResult("positive", "fail", 2, 1),
                    new ExpectationResult("small", "drop", 1, 2))));
    assertThat(seen.get(1).sink().metrics())
        .containsEntry("failed.small", "2")
        .containsEntry("rows_written", "1");
    assertThat(table.ids()).containsExactly(-2, -1, 1);
    assertThat(table.dataFiles()).hasSize(2);
  }

  @Test
  @Tag("quick")
  void crashBetweenTheQuarantineAndTheTargetLosesAndDoublesNothing() {
    TestWrite write = table.write("expect_or_quarantine.lucky", "rand() < 0.5");
    stream.add(IntStream.range(0, 40).toArray());
    beforeNextCommit(
        table,
        () -> {
          throw new IOException("power cut");
        });

    assertThatThrownBy(() -> stream.run(write)).hasMessageContaining("had already committed");
    stream.run(write);

    assertThat(Stream.concat(table.ids().stream(), table.quarantine().ids().stream()).sorted())
        .isEqualTo(IntStream.range(0, 40).boxed().toList());
  }

  @Test
  @Tag("quick")
  void fullRefreshResetsOnceAndOnlyTheWritersRows() {
    table.writer("east").with(POSITIVE, "id > 0").append(90, -90);
    table.writer("west").append(99);
    TestWrite write = table.writer("east").with("refresh", "full", POSITIVE, "id > 0");

    stream.add(1).run(write);
    stream.forgetLastBatch();
    stream.add(2, -2).run(write);
    stream.add(3).run(write);

    assertThat(table.rows()).containsExactly("east 1", "east 2", "east 3", "west 99");
    assertThat(table.quarantine().ids()).containsExactly(-2);
  }

  @Test
  void completeModeReplacesEverythingWhateverTheSessionsOverwriteMode() {
    stream.add(1, 2).add(4);
    Dataset<Row> largest = stream.rows().selectExpr("max(id) AS p", "count(*) AS n");

    TestSpark.withSetting(
        "spark.sql.sources.partitionOverwriteMode",
        "dynamic",
        () ->
            TestStream.run(
                stream
                    .writer(largest, table.write("mode", "complete").partitionBy("p"))
                    .outputMode("complete")));

    assertThat(table.rows()).containsExactly("4 3");
  }

  @Test
  void replayedBatchStillUpdatesTheQuerysState() {
    Runnable run =
        () -> TestStream.run(stream.writer(stream.rows().dropDuplicates(), table.write()));
    stream.add(1, 2);
    run.run();
    stream.forgetLastBatch();
    stream.add(2, 3);

    run.run();

    assertThat(table.ids()).containsExactly(1, 2, 3);
  }

  @Test
  void twoStreamsShareATableAtOnceUnderProcessingTime() throws Exception {
    stream.add(1).add(2);
    List<StreamingQuery> queries = new ArrayList<>();
    for (String writer : List.of("east", "west")) {
      queries.add(
          stream
              .withCheckpoint(writer)
              .writer(stream.rows(), table.writer(writer))
              .queryName(writer)
              .trigger(Trigger.ProcessingTime(10))
              .start());
    }
    stream.add(3);

    for (StreamingQuery query : queries) {
      query.processAllAvailable();
      query.stop();
    }

    assertThat(table.rows())
        .containsExactly("east 1", "east 2", "east 3", "west 1", "west 2", "west 3");
  }

  @Test
  @SuppressWarnings("deprecation")
  void triggerOnceAndCheckpointPathWork() {
    stream.add(1).add(2);

    TestStream.run(
        stream
            .rows()
            .writeStream()
            .format("pipeline")
            .option("path", table.path())
            .option("checkpoint_path", stream.location())
            .trigger(Trigger.Once()));

    assertThat(stream.checkpoint().resolve("commits/0")).exists();
    assertThat(table.commits()).isEqualTo(1);
    assertThat(table.ids()).containsExactly(1, 2);
  }

  @Test
  void stopInTheMiddleOfACommitIsCleanAndLosesNothing() throws Exception {
    stream.add(1);
    CompletableFuture<Thread> committing = new CompletableFuture<>();
    CompletableFuture<Thread> stopper = new CompletableFuture<>();
    beforeNextCommit(
        table,
        () -> {
          committing.complete(Thread.currentThread());
          Thread other = stopper.join();
          TestStream.await(
              () ->
                  Arrays.stream(other.getStackTrace())
                      .anyMatch(
                          frame ->
                              frame.getMethodName().equals("join")
                                  && frame.getClassName().equals("java.lang.Thread")));
        });
    StreamingQuery query =
        stream.writer(stream.rows(), table.write()).trigger(Trigger.ProcessingTime(0)).start();
    committing.get(1, TimeUnit.MINUTES);
    stopper.complete(Thread.currentThread());

    query.stop();

    assertThat(query.exception().isEmpty()).as("no error").isTrue();
    stream.add(2).run(table.write());
    assertThat(table.ids()).containsExactly(1, 2);
  }

  @Test
  void retriedTaskOfABatchWritesItsRowsOnce() {
    stream.add(1, 2, 3);
    Dataset<Row> flaky =
        stream
            .rows()
            .filter(
                (org.apache.spark.api.java.function.FilterFunction<Row>)
                    row -> {
                      if (row.getInt(0) == 3
                          && org.apache.spark.TaskContext.get().attemptNumber() == 0) {
                        throw new IOException("lost executor");
                      }
                      return true;
                    });

    assertThat(
            Sluice.resultOf(
                    TestStream.run(stream.writer(flaky, table.write("maxRecordsPerFile", "1"))))
                .rowsIn())
        .isEqualTo(3);

    assertThat(table.ids()).containsExactly(1, 2, 3);
    assertThat(table.dataFiles()).hasSize(3);
  }

  @Test
  void continuousTriggerWritesEachRowOnceAcrossALostCheckpointCommit() throws Exception {
    TestWrite write = table.write("expect_or_drop.even", "value % 2 = 0");
    for (int run = 0; run < 2; run++) {
      StreamingQuery query = continuous(write, 1).start();
      TestStream.await(() -> Sluice.resultOf(query).rowsWritten() > 1 || !query.isActive());
      query.stop();
      assertThat(query.exception().isEmpty()).as("no error").isTrue();
      stream.forgetLastBatch();
    }

    List<Long> values = table.rows("value").stream().map(Long::valueOf).sorted().toList();
    assertThat(values)
        .hasSizeGreaterThan(3)
        .isEqualTo(LongStream.range(0, values.size()).map(half -> 2 * half).boxed().toList());
  }

  @Test
  void continuousQueryFailsAloud() {
    assertThatThrownBy(
            () -> TestStream.run(continuous(table.write("expect_or_fail.never", "value < 0"), 1)))
        .hasMessageContaining("EXPECTATION_FAILED");
    stream = stream.withCheckpoint("wider");
    assertThatThrownBy(() -> TestStream.run(continuous(table.write(), 2)))
        .hasMessageContaining("would hold all 2 cores");
  }

  @Test
  void startRefusesWhatNeedsNoData() {
    table.writer("east").append(1);
    stream.add(1);

    table.refusesAtOnce(ErrorCode.WRITER_ID_MISSING, () -> stream.run(table.write()));
    table.refusesAtOnce(
        ErrorCode.EXPRESSION_INVALID,
        () -> stream.run(table.writer("east").with("expect.a", "qty > 0")),
        "qty");
    table.refusesAtOnce(
        ErrorCode.SCHEMA_MISMATCH,
        () ->
            TestStream.run(
                stream.writer(stream.rows().selectExpr("id / 2 AS id"), table.writer("east"))));
    table.refusesAtOnce(
        ErrorCode.OPTION_CONFLICT, () -> stream.run(table.writer("east").txn("a", 1)), "txnAppId");
    table.refusesAtOnce(
        ErrorCode.OPTION_MISSING,
        () ->
            TestStream.run(
                stream.rows().writeStream().format("pipeline").option("path", table.path())),
        "checkpointLocation");
  }

  private DataStreamWriter<Row> continuous(TestWrite write, int partitions) {
    return stream
        .writer(
            session()
                .readStream()
                .format("rate")
                .option("rowsPerSecond", 10)
                .option("numPartitions", partitions)
                .load(),
            write)
        .trigger(Trigger.Continuous(500));
  }
}
