package io.sluice.write.destination;

import static io.sluice.testing.TestSpark.values;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.sluice.api.CustomWriter;
import io.sluice.api.WriteResult;
import io.sluice.error.ErrorCode;
import io.sluice.testing.RecordingWriter;
import io.sluice.testing.TableTest;
import io.sluice.testing.TestStream;
import io.sluice.testing.TestTable;
import io.sluice.testing.TestWrite;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("slow")
class CustomWriterTest extends TableTest {
  private static final String POSITIVE = "expect_or_quarantine.positive";

  /** Stores a batch once, in the way that the docs suggest. */
  public static final class IdempotentWriter implements CustomWriter {
    @Override
    public void write(Dataset<Row> rows, Context context) {
      rows.write()
          .format("delta")
          .mode("append")
          .option("txnAppId", context.applicationId().orElseThrow())
          .option("txnVersion", context.batchId().orElseThrow())
          .save(context.path().orElseThrow());
    }
  }

  /** Cannot be created. */
  public static final class NeedsArguments implements CustomWriter {
    NeedsArguments(int unused) {}

    @Override
    public void write(Dataset<Row> rows, Context context) {}
  }

  @Test
  @Tag("quick")
  void writerGetsTheCheckedRowsInTheirOwnTypesWithItsArguments() {
    Dataset<Row> rows =
        values("id", "(1), (-1), (9)")
            .selectExpr(
                "id",
                "NULL AS `no type`",
                "map('a', array(named_struct('x y', 1.50))) AS `a.b`",
                "INTERVAL 2 DAYS AS wait",
                "parse_json('[1]') AS v",
                "DATE '0001-01-01' AS old");

    WriteResult result =
        recording(
                POSITIVE,
                "id > 0",
                "expect_or_drop.small",
                "id < 9",
                "custom_writer.args.URL",
                "x",
                "quarantine.format",
                "json")
            .txn("a", 7)
            .append(rows.drop("no type"));
    recording().append(rows);

    assertThat(
            List.of(
                result.rowsWritten(),
                result.rowsQuarantined(),
                result.rowsDropped(),
                result.committer()))
        .isEqualTo(List.of(1L, 1L, 1L, "custom"));
    RecordingWriter.Call first = RecordingWriter.calls(lake).get(0);
    assertThat(first.rows()).isEqualTo(TestTable.text(rows.drop("no type").where("id = 1")));
    assertThat(first.context().arguments().get("url")).isEqualTo("x");
    assertThat(first.context().batchId()).hasValue(7);
    assertThat(first.context().path()).contains(table.path());
    RecordingWriter.Call second = RecordingWriter.calls(lake).get(1);
    assertThat(second.schema()).isEqualTo(rows.schema().simpleString());
    assertThat(second.context().batchId()).isEmpty();
    assertThat(lake.toFile().list()).containsOnly("orders_quarantine");
  }

  @Test
  void writerIsNotCalledAfterAFailedCheck() {
    table.refuses(
        ErrorCode.EXPECTATION_FAILED,
        () -> recording("expect_or_fail.small", "id < 9").append(1, 9));

    assertThat(RecordingWriter.calls(lake)).isEmpty();
  }

  @Test
  void streamRepeatsABatchUnderItsIdsAndRefreshesOnce() {
    table.write().append(90);
    TestWrite write =
        table.write(
            "custom_writer",
            IdempotentWriter.class.getName(),
            "refresh",
            "full",
            POSITIVE,
            "id > 0");
    TestStream stream = TestStream.in(lake).add(1).add(2, -2);

    stream.run(write);
    stream.forgetLastBatch();
    stream.add(3).run(write);

    assertThat(table.ids()).containsExactly(1, 2, 3);
    assertThat(table.quarantine().ids()).containsExactly(-2);
  }

  @Test
  void failureOfTheWriterFailsTheStreamWhichThenResumes() {
    TestStream stream = TestStream.in(lake).add(1);

    assertThatThrownBy(
            () ->
                stream.run(
                    recording(
                        "custom_writer.args.fail",
                        "no route",
                        "custom_writer.args.password",
                        "hunter2")))
        .hasMessageContainingAll("[CUSTOM_WRITER_FAILED]", "RecordingWriter", "no route")
        .hasMessageNotContaining("hunter2")
        .hasCauseInstanceOf(IOException.class);
    stream.add(2).run(recording());

    assertThat(RecordingWriter.calls(lake))
        .map(call -> call.context().batchId().orElseThrow() + " " + call.rows())
        .containsExactly("0 [1]", "1 [2]");
    assertThat(lake.toFile().list()).containsOnly("landing", "checkpoint");
  }

  @Test
  void classThatIsNoWriterIsRefusedAtOnce() {
    Map.of(
            "no.such.Writer",
            "not on the class path",
            "java.lang.String",
            "that implements",
            NeedsArguments.class.getName(),
            "no public constructor")
        .forEach(
            (name, mention) ->
                table.refusesAtOnce(
                    ErrorCode.CUSTOM_WRITER_FAILED,
                    () -> table.write("custom_writer", name).append(1),
                    name,
                    mention));
    table.refusesAtOnce(ErrorCode.OPTION_CONFLICT, () -> recording().overwrite(1), "'overwrite'");
  }

  private TestWrite recording(String... options) {
    return table
        .write(
            "custom_writer",
            RecordingWriter.class.getName(),
            "custom_writer.args.key",
            lake.toString())
        .with(options);
  }
}
