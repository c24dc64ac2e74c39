package io.sluice.write;

import static io.sluice.testing.TestSpark.session;
import static io.sluice.testing.TestSpark.values;
import static io.sluice.testing.TestSpark.withSetting;
import static org.assertj.core.api.Assertions.assertThat;

import io.sluice.PipelineSink;
import io.sluice.Sluice;
import io.sluice.api.WriteResult;
import io.sluice.error.ErrorCode;
import io.sluice.testing.TableTest;
import io.sluice.testing.TestSpark;
import io.sluice.testing.TestTable;
import io.sluice.testing.TestWrite;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** What one sink's options mean must not cost another sink, or another call, its rows. */
class WholeWriteTest extends TableTest {
  private String copy(String more) {
    return "[{\"path\": \"%s\"%s}]".formatted(lake.resolve("copy"), more);
  }

  @Test
  void sessionsDynamicOverwriteDoesNotEmptyAnUnpartitionedSink() {
    TestWrite write = table.write("sinks", copy("")).partitionBy("day");
    write.append(values("id, day", "(1, 1), (2, 2)"));

    withSetting(
        "spark.sql.sources.partitionOverwriteMode",
        "dynamic",
        () ->
            table.refusesWithoutNaming(
                ErrorCode.OPTION_MISSING,
                () -> write.overwrite(values("id, day", "(3, 2)")),
                "copy",
                "would lose all its rows"));
  }

  @Test
  void ignoredFirstSinkDoesNotLoseTheRejectsOfTheOthers() {
    table.write().append(1);

    table.refusesAtOnce(
        ErrorCode.OPTION_CONFLICT,
        () ->
            table
                .write("sinks", copy(""), "expect_or_quarantine.small", "id < 5")
                .save("ignore", TestSpark.ids(2, 7)),
        "rejects");
  }

  @Test
  void purgeOfAPartialOverwriteIsRefused() {
    table.write().append(1, 7);
    PipelineSink sink =
        Sluice.sink(
            session(), Map.of("path", table.path(), "mode", "overwrite", "replaceWhere", "id < 5"));

    table.refusesAtOnce(ErrorCode.OPTION_CONFLICT, sink::purge, "removes all");
    table.refusesAtOnce(ErrorCode.OPTION_CONFLICT, sink::purgeTarget, "removes all");
  }

  @Test
  void createAndPurgeLeaveTheSessionsTransactionToTheWrite() {
    PipelineSink sink = Sluice.sink(session(), Map.of("path", table.path(), "mode", "append"));
    String prefix = "spark.databricks.delta.write.";

    withSetting(
        prefix + "txnAppId",
        "job",
        () ->
            withSetting(
                prefix + "txnVersion",
                "1",
                () -> {
                  sink.create(TestSpark.ids().schema());
                  assertThat(sink.write(TestSpark.ids(1)).rowsWritten()).isEqualTo(1);
                  sink.purge();
                }));

    assertThat(table.entries()).isEmpty();
  }

  @Test
  void aggregateRuleMaySpellAColumnInAnotherCase() {
    WriteResult result =
        table
            .write(
                "expectations",
                "[{\"name\": \"unique\", \"expr\": \"count(DISTINCT ID) = count(*)\", \"type\":"
                    + " \"AGGREGATE\"}]")
            .append(1, 1);

    assertThat(result.expectations().get(0).failed()).isEqualTo(1);
  }

  @Test
  void filesNeverReplaceATableInsideTheirFolder() {
    TestTable inner = TestTable.local(table.folder().resolve("region=east"));
    TestSpark.ids(1).write().format("delta").save(inner.path());

    table.refusesAtOnce(
        ErrorCode.TARGET_NOT_FILES, () -> table.write("format", "parquet").overwrite(2));
  }

  @Test
  void resetOfFilesForgetsTheMarkerOfAnEarlierReset() {
    TestWrite files = table.write("format", "parquet");
    files.txn("job", 5).reset();
    files.reset();

    assertThat(files.txn("job", 0).append(1).rowsWritten()).isEqualTo(1);
  }
}
