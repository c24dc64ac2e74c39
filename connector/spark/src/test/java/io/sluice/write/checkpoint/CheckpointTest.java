package io.sluice.write.checkpoint;

import static org.assertj.core.api.Assertions.assertThat;

import io.sluice.error.ErrorCode;
import io.sluice.storage.Storage;
import io.sluice.storage.StreamCheckpointLog;
import io.sluice.testing.TableTest;
import io.sluice.testing.TestSpark;
import io.sluice.testing.TestStream;
import io.sluice.testing.TestTable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.function.Consumer;
import org.apache.spark.sql.streaming.Trigger;
import org.junit.jupiter.api.Test;

class CheckpointTest extends TableTest {
  private TestStream stream;

  @Override
  protected TestTable tableAt(Path folder) {
    stream = TestStream.in(folder.getParent());
    return TestTable.remote(folder);
  }

  @Test
  void checkpointOfAnotherTargetOrWriterIsRefused() {
    TestTable other = TestTable.remote(lake.resolve("other"));
    stream.add(1).run(table.writer("east"));
    stream.add(2);

    table.refusesAtOnce(
        ErrorCode.CHECKPOINT_CONFLICT,
        () -> stream.run(table.writer("west")),
        "belongs to writer 'east'",
        "not to writer 'west'");
    other.refusesAtOnce(
        ErrorCode.CHECKPOINT_CONFLICT, () -> stream.run(other.writer("east")), "orders");
    other.refusesAtOnce(
        ErrorCode.CHECKPOINT_CONFLICT,
        () ->
            stream.run(
                table.writer("east").with("sinks", "[{\"path\": \"%s\"}]".formatted(other.path()))),
        "A sink that is added");
  }

  @Test
  void streamThatDeltasOwnSinkBeganIsTakenOverOnlyForItsTable() throws IOException {
    TestTable other = TestTable.remote(lake.resolve("other"));
    stream.add(1).add(2);
    TestStream.run(stream.writer(stream.rows(), table.write()).format("delta"));
    stream.forgetLastBatch();
    stream.add(3);

    other.refusesAtOnce(
        ErrorCode.CHECKPOINT_CONFLICT, () -> stream.run(other.write()), "another stream");
    stream.run(table.write());
    Files.move(table.folder(), other.folder());
    stream.add(4).run(other.write());

    assertThat(other.ids()).containsExactly(1, 2, 3, 4);
  }

  @Test
  void checkpointMayLieInsideTheTargetOnlyUnderAHiddenName() {
    stream.add(1);
    TestStream hidden = new TestStream(stream.landing(), table.folder().resolve("_checkpoint"));

    table.refusesAtOnce(
        ErrorCode.CHECKPOINT_CONFLICT,
        () ->
            new TestStream(stream.landing(), table.folder().resolve("checkpoint"))
                .run(table.write()),
        "taken for its data");
    hidden.run(table.write());
    table.write().reset();
    hidden.add(2).run(table.write());

    assertThat(table.ids()).containsExactly(2);
  }

  @Test
  void sessionsCheckpointRootIsCheckedToo() {
    TestTable other = TestTable.remote(lake.resolve("other"));
    stream.add(1);
    Consumer<TestTable> run =
        target ->
            TestStream.run(
                stream
                    .rows()
                    .writeStream()
                    .format("pipeline")
                    .queryName("loads")
                    .option("path", target.path())
                    .trigger(Trigger.AvailableNow()));

    TestSpark.withSetting(
        "spark.sql.streaming.checkpointLocation",
        stream.location(),
        () -> {
          run.accept(table);
          run.accept(table);
          other.refusesAtOnce(
              ErrorCode.CHECKPOINT_CONFLICT, () -> run.accept(other), "checkpoint/loads");
        });

    assertThat(table.commits()).isEqualTo(1);
  }

  @Test
  void checkpointThatHasForgottenAStoredBatchIsRefused() throws IOException {
    stream.add(1).add(2).run(table.write());
    stream.forgetLastBatch();
    Files.delete(stream.checkpoint().resolve("offsets/1"));

    table.refusesAtOnce(
        ErrorCode.CHECKPOINT_CONFLICT, () -> stream.run(table.write()), "has batch 1");
  }

  @Test
  void continuousQueryForgetsTheEndsOfEpochsThatItWillCutAnew() throws IOException {
    stream.add(1).add(2).run(table.write());
    stream.forgetLastBatch();

    new StreamCheckpointLog(new Storage(TestSpark.session(), stream.location(), Map.of()))
        .forgetIncomplete();

    assertThat(stream.checkpoint().resolve("offsets/0")).exists();
    assertThat(stream.checkpoint().resolve("offsets/1")).doesNotExist();
  }
}
