package io.sluice;

import static io.sluice.testing.TestSpark.ids;
import static io.sluice.testing.TestSpark.session;
import static io.sluice.testing.TestSpark.values;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.sluice.api.ExpectationResult;
import io.sluice.api.WriteResult;
import io.sluice.error.ErrorCode;
import io.sluice.error.PipelineException;
import io.sluice.testing.TableTest;
import io.sluice.testing.TestStream;
import io.sluice.testing.TestTable;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.streaming.StreamingQuery;
import org.apache.spark.sql.streaming.Trigger;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("slow")
class PipelineSinkTest extends TableTest {
  private static final String POSITIVE = "expect_or_quarantine.positive";

  @Override
  protected TestTable tableAt(Path folder) {
    return TestTable.remote(folder);
  }

  @Test
  void sharedSinkCreatesWritesReadsAndPurgesItsOwnRows() {
    PipelineSink east =
        sink(
            table,
            "mode",
            "append",
            "shared.writer_id",
            "east",
            POSITIVE,
            "id > 0",
            "expectations",
            "[{\"name\": \"filled\", \"expr\": \"count(*) > 0\", \"type\": \"aggregate\","
                + " \"action\": \"fail\"}]");

    assertThat(east.isStreaming()).isFalse();
    assertThat(east.create(ids().schema())).isTrue();
    assertThat(east.create(ids().schema())).isFalse();
    assertThat(table.schema()).isEqualTo("struct<_pipeline_writer:string,id:int>");
    assertThat(east.write(ids(1, -1)).rowsQuarantined()).isEqualTo(1);
    table.writer("west").append(2);

    assertThat(TestTable.text(east.read())).containsExactly("1");
    assertThat(TestTable.text(east.filterWriterRows(table.read()))).containsExactly("1");
    assertThat(
            TestTable.text(east.withWriterColumn(values("id, _PIPELINE_WRITER", "(5, 'forged')"))))
        .containsExactly("east 5");
    east.purge();
    assertThat(table.rows()).containsExactly("west 2");
    assertThat(table.quarantine().rows()).isEmpty();
  }

  @Test
  void predicateFiltersButAddsNoColumnAndAnUnsharedSinkChangesNothing() {
    PipelineSink small = sink(table, "shared.where", "id < 5");
    Dataset<Row> rows = ids(1, 9);

    assertThat(TestTable.text(small.withWriterColumn(small.filterWriterRows(rows))))
        .containsExactly("1");
    assertThat(sink(table).withWriterColumn(sink(table).filterWriterRows(rows))).isSameAs(rows);
  }

  @Test
  @Tag("quick")
  void streamDrainsAndResumesAndOnlyPurgeForgetsItsCheckpoint() {
    TestStream source = TestStream.in(lake).add(1, -1).add(2);
    PipelineSink sink =
        sink(table, "as_stream", "true", "format", "json", "expect_or_drop.positive", "id > 0");

    assertThat(sink.isStreaming()).isTrue();
    assertThat(sink.write(source.rows()))
        .isEqualTo(
            new WriteResult(
                3, 2, 0, 1, "files", List.of(new ExpectationResult("positive", "drop", 2, 1))));
    assertThat(sink.write(source.rows()).rowsIn()).isZero();
    sink.purgeTarget();
    sink.write(source.add(3).rows());
    assertThat(TestTable.text(sink.read())).containsExactly("3");
    sink.purge();
    sink.write(source.rows());

    assertThat(TestTable.text(sink.read())).containsExactly("1", "2", "3");
    table.refusesAtOnce(ErrorCode.OPTION_CONFLICT, () -> sink.write(ids(1)), "as_stream");
  }

  @Test
  void targetsOfOneNameAndWritersOfOneTargetGetSeparateCheckpoints() {
    TestStream source = TestStream.in(lake).add(1);
    TestTable raw = TestTable.remote(lake.resolve("raw/loads"));
    TestTable clean = TestTable.remote(lake.resolve("clean/loads"));

    for (PipelineSink sink :
        List.of(
            sink(raw),
            sink(clean, "shared.writer_id", "../a"),
            sink(clean, "shared.writer_id", "./a"))) {
      assertThat(sink.write(source.rows()).rowsWritten()).isEqualTo(1);
    }

    assertThat(lake.resolve("clean/loads_checkpoints").toFile().list()).hasSize(2);
    assertThat(lake.resolve("raw/loads_checkpoints").toFile().list()).hasSize(1);
  }

  @Test
  void streamBelowARefreshedWriterStopsAndIsRebuiltWithoutGapOrDuplicate() {
    PipelineSink upstream = sink(table, "shared.writer_id", "east", "mode", "append");
    TestTable below = TestTable.remote(lake.resolve("below"));
    PipelineSink downstream = sink(below);
    upstream.write(ids(1, 2));
    downstream.write(upstream.readStream());
    table.writer("east").with("refresh", "full").append(2, 3);

    assertThatThrownBy(() -> downstream.write(upstream.readStream()))
        .isInstanceOf(PipelineException.class)
        .hasMessageContaining("reset");
    downstream.purge();
    downstream.write(upstream.readStream());

    assertThat(below.ids()).containsExactly(2, 3);
  }

  @Test
  void purgeRefusesACheckpointThatIsRunningOrNotItsOwn() throws Exception {
    TestStream source = TestStream.in(lake).add(1);
    PipelineSink sink = sink(table, "checkpoint_path", source.location());
    TestTable other = TestTable.remote(lake.resolve("other"));
    StreamingQuery query = sink.start(source.rows(), Trigger.ProcessingTime(100));
    query.processAllAvailable();

    table.refuses(ErrorCode.CHECKPOINT_CONFLICT, sink::purge, "is running");
    query.stop();
    other.refuses(
        ErrorCode.CHECKPOINT_CONFLICT,
        sink(other, "checkpoint_path", source.location())::purge,
        "belongs to");
    table.refuses(
        ErrorCode.CHECKPOINT_CONFLICT,
        sink(table, "checkpoint_path", source.landing().toString())::purge,
        "0.csv");
  }

  @Test
  void viewIsWrittenAndReadButNeitherCreatedNorPurged() {
    PipelineSink view = Sluice.sink(session(), Map.of("pipeline_view_name", "by_api"));

    assertThat(view.create(ids().schema())).isFalse();
    view.write(ids(1));
    view.purge();
    view.purgeTarget();

    assertThat(TestTable.text(view.read())).containsExactly("1");
  }

  @Test
  void badOptionsAreRefusedWhenTheSinkIsMade() {
    table.refusesAtOnce(ErrorCode.OPTION_UNKNOWN, () -> sink(table, "mod", "append"), "'mode'");
    table.refusesAtOnce(
        ErrorCode.OPTION_CONFLICT,
        () -> sink(table).start(ids(1), Trigger.AvailableNow()),
        "is a batch");
    assertThat(sink(table, "mode", "complete").isStreaming()).isTrue();
  }

  private static PipelineSink sink(TestTable target, String... options) {
    return Sluice.sink(session(), target.write(options).with("path", target.path()).options());
  }
}
