package io.sluice.write.contract;

import static io.sluice.testing.TestSpark.session;
import static org.assertj.core.api.Assertions.assertThat;

import io.sluice.Sluice;
import io.sluice.api.WriteResult;
import io.sluice.error.ErrorCode;
import io.sluice.testing.TableTest;
import io.sluice.testing.TestSpark;
import io.sluice.testing.TestStream;
import java.util.List;
import java.util.Map;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.streaming.Trigger;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.EnumSource.Mode;
import org.junit.jupiter.params.provider.ValueSource;

/** Every kind of target in every mode: what it then holds, or its refusal. */
@Tag("slow")
class TargetContractTest extends TableTest {
  private Kind kind;

  @ParameterizedTest
  @EnumSource(
      names = {"VIEW", "CUSTOM"},
      mode = Mode.EXCLUDE)
  void storedTargetsTakeEveryBatchMode(Kind given) {
    kind = given;
    assertThat(save(rows(1), "mode", "error").rowsWritten()).isEqualTo(1);
    refused(ErrorCode.TARGET_EXISTS, () -> save(rows(9), "mode", "error"));
    refused(ErrorCode.TARGET_EXISTS, () -> save(rows(9), "mode", "errorifexists"));
    assertThat(save(rows(9), "mode", "ignore").committer()).isEqualTo("none");
    for (int tries = 0; tries < 2; tries++) {
      save(
          rows(2, -2),
          "mode",
          "append",
          "txnAppId",
          "a",
          "txnVersion",
          "1",
          "expect_or_drop.positive",
          "value > 0");
    }
    assertThat(values()).containsExactly("1", "2");

    save(rows(3), "mode", "overwrite");
    refused(
        ErrorCode.EXPECTATION_FAILED,
        () -> save(rows(4), "mode", "overwrite", "expect_or_fail.small", "value < 4"));
    assertThat(values()).containsExactly("3");

    save(rows(4), "refresh", "full");
    save(rows(5), "mode", "append", "txnAppId", "a", "txnVersion", "1");
    assertThat(values()).containsExactly("4", "5");

    save(rows(9), "refresh", "reset");
    if (kind == Kind.SHARED_DELTA) {
      assertThat(values()).isEmpty();
    } else {
      assertThat(table.folder()).doesNotExist();
    }
  }

  @ParameterizedTest
  @EnumSource(names = "VIEW", mode = Mode.EXCLUDE)
  void streamsAppendAndComplete(Kind given) {
    kind = given;
    TestStream stream = TestStream.in(lake).add(1, -1).add(2);
    stream(stream, text(stream.rows()), "append", "expect_or_drop.positive", "value > 0");
    if (kind != Kind.CUSTOM) {
      stream.forgetLastBatch();
      stream(stream, text(stream.rows()), "append", "expect_or_drop.positive", "value > 0");
    }
    assertThat(values()).containsExactly("1", "2");

    stream(
        stream.withCheckpoint("totals"),
        stream.rows().selectExpr("CAST(count(*) AS STRING) AS value"),
        "complete");
    assertThat(values()).containsExactly("3");
  }

  @ParameterizedTest
  @EnumSource
  void modesThatATargetCannotDoAreRefused(Kind given) {
    kind = given;
    TestStream stream = TestStream.in(lake).add(1);
    // A Delta table merges, given keys.
    ErrorCode keyless =
        kind.isFiles() || kind == Kind.VIEW ? ErrorCode.UNSUPPORTED : ErrorCode.OPTION_MISSING;
    ErrorCode mergeless = kind == Kind.CUSTOM ? ErrorCode.OPTION_CONFLICT : keyless;

    refused(mergeless, () -> save(rows(1), "mode", "merge"), "'merge'");
    refused(mergeless, () -> stream(stream, stream.rows(), "append", "mode", "merge"), "'merge'");
    refused(ErrorCode.OPTION_CONFLICT, () -> save(rows(1), "as_stream", "true"), "is a batch");
    refused(
        ErrorCode.OPTION_CONFLICT,
        () -> stream(stream, stream.rows(), "append", "as_stream", "false"),
        "is a stream");
    if (kind == Kind.VIEW) {
      return;
    }
    for (String mode : List.of("complete", "update")) {
      refused(ErrorCode.OPTION_CONFLICT, () -> save(rows(1), "mode", mode), mode);
    }
    for (String mode :
        List.of("overwrite", "error", "errorifexists", "ignore", "complete", "update")) {
      refused(
          ErrorCode.OPTION_CONFLICT,
          () -> stream(stream, stream.rows(), "append", "mode", mode),
          mode);
    }
    refused(
        ErrorCode.OPTION_CONFLICT,
        () -> stream(stream, stream.rows(), "append", "refresh", "reset"),
        "refresh=reset");
    if (kind == Kind.CUSTOM) {
      for (String mode : List.of("append", "overwrite", "error", "errorifexists", "ignore")) {
        refused(ErrorCode.OPTION_CONFLICT, () -> save(rows(1), "mode", mode), mode);
      }
    } else {
      refused(keyless, () -> stream(stream, stream.rows(), "update"), "'update'");
    }
    if (kind.isFiles()) {
      refused(
          ErrorCode.UNSUPPORTED,
          () -> save(rows(1), "shared.writer_id", "a"),
          "shared",
          kind.format());
      refused(
          ErrorCode.UNSUPPORTED,
          () -> save(rows(1), "mode", "overwrite", "reset_mode", "truncate"),
          "truncate",
          kind.format());
    }
  }

  @Test
  void viewIsReplacedWhateverTheModeAndIgnoresResets() {
    kind = Kind.VIEW;
    List<String> modes =
        List.of("error", "errorifexists", "ignore", "append", "overwrite", "complete", "update");
    for (String mode : modes) {
      assertThat(TestSpark.jobsOf(() -> save(rows(modes.indexOf(mode)), "mode", mode))).isZero();
      assertThat(values()).containsExactly(Integer.toString(modes.indexOf(mode)));
    }
    save(rows(8), "refresh", "full", "reset_mode", "truncate");
    save(rows(9), "refresh", "reset");

    assertThat(values()).containsExactly("8");
    refused(
        ErrorCode.UNSUPPORTED,
        () -> save(rows(1), "shared.writer_id", "a"),
        "does not apply to a view");
  }

  @ParameterizedTest
  @ValueSource(strings = {"append", "complete", "update"})
  void streamDefinesAViewInEveryOutputModeWithoutARow(String outputMode) {
    kind = Kind.VIEW;
    TestStream stream = TestStream.in(lake).add(1, 2);

    assertThat(TestSpark.jobsOf(() -> stream(stream, text(stream.rows()), outputMode))).isZero();

    assertThat(stream.checkpoint()).doesNotExist();
    Dataset<Row> view = session().readStream().table("live." + Kind.viewName(table.folder()));
    kind = Kind.JSON;
    stream(stream, view, "append");
    assertThat(values()).containsExactly("1", "2");
  }

  @Test
  void customWriterTakesBatchesAndUpdates() {
    kind = Kind.CUSTOM;
    TestStream stream = TestStream.in(lake).add(1).add(2);
    save(rows(9));
    save(rows(7), "refresh", "full");
    save(rows(8));
    save(rows(9), "refresh", "reset");

    stream(stream, stream.rows().selectExpr("count(*)"), "update");

    assertThat(values()).containsExactly("1", "2", "7", "8");
  }

  private static Dataset<Row> rows(int... ids) {
    return text(TestSpark.ids(ids)).coalesce(1);
  }

  private static Dataset<Row> text(Dataset<Row> ids) {
    return ids.selectExpr("CAST(id AS STRING) AS value");
  }

  private List<String> values() {
    return kind.values(table.folder());
  }

  private Map<String, String> options(String... pairs) {
    return table.withDefaults(kind.options(table.folder())).write(pairs).options();
  }

  private WriteResult save(Dataset<Row> rows, String... options) {
    rows.write().format("pipeline").options(options(options)).save();
    return Sluice.lastResult(session()).orElseThrow();
  }

  private void stream(TestStream stream, Dataset<Row> rows, String outputMode, String... options) {
    TestStream.run(
        rows.writeStream()
            .format("pipeline")
            .options(options(options))
            .outputMode(outputMode)
            .option("checkpointLocation", stream.location())
            .trigger(Trigger.AvailableNow()));
  }

  private void refused(ErrorCode code, Runnable write, String... mentions) {
    table.refusesWithoutNaming(code, write, mentions);
  }
}
