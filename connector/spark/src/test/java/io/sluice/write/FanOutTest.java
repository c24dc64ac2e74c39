package io.sluice.write;

import static io.sluice.testing.ScriptedLogStore.beforeNextCommit;
import static io.sluice.testing.TestSpark.ids;
import static io.sluice.testing.TestSpark.session;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.sluice.api.WriteResult;
import io.sluice.error.ErrorCode;
import io.sluice.testing.RecordingWriter;
import io.sluice.testing.TableTest;
import io.sluice.testing.TestSpark;
import io.sluice.testing.TestStream;
import io.sluice.testing.TestTable;
import io.sluice.testing.TestWrite;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

@Tag("slow")
class FanOutTest extends TableTest {
  private static final String POSITIVE = "expect_or_quarantine.positive";

  private TestTable export;
  private TestTable copy;

  @Override
  protected TestTable tableAt(Path folder) {
    export = TestTable.remote(folder.resolveSibling("export"));
    copy = TestTable.remote(folder.resolveSibling("copy"));
    return TestTable.remote(folder);
  }

  @Test
  @Tag("quick")
  void oneScanAndOneVerdictFeedEveryKindOfSinkInItsOwnMode() {
    table.write().append(-7);
    export.write("format", "json").append(-7);
    copy.writer("west").append(-7);
    var reads = session().sparkContext().longAccumulator();
    Dataset<Row> rows =
        ids(IntStream.range(0, 40).toArray())
            .filter(
                (org.apache.spark.api.java.function.FilterFunction<Row>)
                    row -> {
                      reads.add(1);
                      return true;
                    });

    WriteResult result =
        table
            .write(
                "expect_or_quarantine.lucky",
                "rand() < 0.5",
                "expectations",
                "[{\"name\": \"unique\", \"type\": \"AGGREGATE\", \"expr\": \"count(DISTINCT id) ="
                    + " count(*)\"}]",
                "sinks",
                sinks(
                    "{'path': '$export', 'format': 'json', 'mode': 'overwrite'}",
                    "{'path': '$copy', 'shared': {'writer_id': 'east'}}",
                    "{'custom_writer': '"
                        + RecordingWriter.class.getName()
                        + "', 'custom_writer.args': {'key': '$copy'}}"))
            .append(rows);

    assertThat(reads.value()).isEqualTo(40);
    List<String> kept = table.rows().stream().filter(id -> !id.equals("-7")).toList();
    assertThat(kept).hasSize((int) result.rowsWritten());
    assertThat(result.rowsWritten() + result.rowsQuarantined()).isEqualTo(40);
    assertThat(result.committer()).isEqualTo("kernel");
    assertThat(exported()).isEqualTo(kept);
    assertThat(copy.rows())
        .containsExactlyInAnyOrderElementsOf(
            Stream.concat(Stream.of("west -7"), kept.stream().map(id -> "east " + id)).toList());
    assertThat(RecordingWriter.calls(copy.path()))
        .map(RecordingWriter.Call::rows)
        .containsExactly(kept);
    assertThat(table.quarantine().rows("id"))
        .hasSize(40 - kept.size())
        .doesNotContainAnyElementsOf(kept);
    assertThat(lake.toFile().list()).containsOnly("orders", "orders_quarantine", "export", "copy");
  }

  @Test
  void quarantineSinkTakesTheRejectsInPlaceOfTheDefaultAndAViewMayBeASink() {
    WriteResult result =
        table
            .write(
                POSITIVE,
                "id > 0",
                "sinks",
                sinks(
                    "{'path': '$export', 'format': 'json', 'is_quarantine': true}",
                    "{'pipeline_view_name': 'fanned'}"))
            .append(1, -1);

    assertThat(List.of(result.rowsWritten(), result.rowsQuarantined(), result.rowsDropped()))
        .containsExactly(1L, 1L, 0L);
    assertThat(result.committer()).isEqualTo("kernel");
    assertThat(exported()).containsExactly("-1");
    assertThat(table.quarantine().folder()).doesNotExist();
    assertThat(TestTable.text(session().table("live.fanned"))).containsExactly("1");
  }

  @Test
  @Tag("quick")
  void checkOfTheLastSinkComesBeforeTheFirstCommit() {
    copy.write("delta.constraints.small", "id < 9").append(1);
    table.write(POSITIVE, "id > 0").append(1, -1);
    TestWrite write = table.write(POSITIVE, "id > 0", "sinks", sinks("{'path': '$copy'}"));

    copy.refuses(ErrorCode.CONSTRAINT_VIOLATED, () -> write.append(2, -2, 9), "id=9");
    copy.refusesAtOnce(
        ErrorCode.TARGET_EXISTS,
        () -> table.write("sinks", sinks("{'path': '$copy', 'mode': 'error'}")).append(2));
    copy.refusesAtOnce(
        ErrorCode.TARGET_NOT_FILES,
        () -> table.write("sinks", sinks("{'path': '$copy', 'format': 'orc'}")).reset());
  }

  @Test
  void failureNamesTheSinksThatCommittedAndItsRetryCompletesTheRest() {
    TestWrite write =
        table
            .write(
                POSITIVE,
                "id > 0",
                "sinks",
                sinks("{'path': '$export', 'format': 'json'}", "{'path': '$copy'}"))
            .txn("a", 1);
    beforeNextCommit(
        copy,
        () -> {
          throw new IOException("power cut");
        });

    assertThatThrownBy(() -> write.append(1, -1))
        .hasMessageContainingAll(
            "Cannot write to '" + copy.path(),
            "quarantine '" + table.quarantine().path() + "' had",
            "sink '" + table.path() + "' had",
            "sink '" + export.path() + "' had");
    WriteResult retry = write.append(1, -1);

    assertThat(List.of(retry.rowsWritten(), retry.rowsQuarantined())).containsExactly(1L, 1L);
    assertThat(TestSpark.jobsOf(() -> write.append(1, -1))).isZero();
    assertThat(List.of(table.rows(), exported(), copy.rows())).containsOnly(List.of("1"));
    assertThat(table.quarantine().ids()).containsExactly(-1);
  }

  @Test
  void streamThatCrashesBetweenTwoSinksResumesExactly() {
    table.write().append(90);
    copy.write().append(90);
    TestWrite write =
        table.write(
            "refresh",
            "full",
            "sinks",
            sinks("{'path': '$copy'}", "{'path': '$export', 'format': 'json'}"));
    TestStream stream = TestStream.in(lake);
    for (int id = 1; id <= 2; id++) {
      stream.add(id);
      beforeNextCommit(
          copy,
          () -> {
            throw new IOException("power cut");
          });
      assertThatThrownBy(() -> stream.run(write))
          .hasMessageContaining("sink '" + table.path() + "' had already committed");
      stream.run(write);
    }

    assertThat(List.of(table.rows(), exported(), copy.rows())).containsOnly(List.of("1", "2"));
  }

  @Test
  void ignoredSinkLeavesTheOthersToRunAndAResetClearsAll() {
    table.write().append(1);
    TestWrite write = table.write("sinks", sinks("{'path': '$export', 'format': 'json'}"));

    assertThat(write.save("ignore", ids(2)).committer()).isEqualTo("files");
    assertThat(table.commits()).isEqualTo(1);
    assertThat(exported()).containsExactly("2");
    write.reset();

    assertThat(table.entries()).isEmpty();
    assertThat(export.entries()).isEmpty();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '~',
      textBlock =
          """
          {'path': '$copy', 'expect': {'a': 'id > 0'}}     | OPTION_CONFLICT | 'sinks[0].expect.a' belongs to the whole write
          {'path': '$copy', 'refresh': 'full'}             | OPTION_CONFLICT | 'sinks[0].refresh'
          {'path': '$copy', 'pipeline_view_name': 'v'}     | OPTION_CONFLICT | two targets
          {'path': '$copy', 'formt': 'csv'}                | OPTION_UNKNOWN  | 'sinks[0].format'
          {'format': 'csv'}                                | OPTION_MISSING  | names no target
          {'path': '$copy', 'mode': 'complete'}            | OPTION_CONFLICT | for streams
          {'path': '$copy'}, {'path': '$copy/'}            | OPTION_CONFLICT | also fills
          {'path': '$copy'}, {'path': '$copy/json'}        | OPTION_CONFLICT | also fills
          {'path': '$copy/../orders_quarantine'}           | OPTION_CONFLICT | also fills
          """)
  @Tag("quick")
  void badSinkIsRefusedBeforeAnyWork(String entries, ErrorCode code, String mention) {
    table.refusesWithoutNaming(
        code, () -> table.write(POSITIVE, "id > 0", "sinks", sinks(entries)).append(1), mention);
  }

  @Test
  void partialOverwriteNeverBecomesAWholeOneInAFurtherSink() {
    copy.refusesAtOnce(
        ErrorCode.OPTION_MISSING,
        () ->
            table.write("replaceWhere", "id = 1", "sinks", sinks("{'path': '$copy'}")).overwrite(1),
        "has no mode");
  }

  private String sinks(String... entries) {
    return ("[" + String.join(", ", entries) + "]")
        .replace('\'', '"')
        .replace("$export", export.path())
        .replace("$copy", copy.path());
  }

  private List<String> exported() {
    return TestTable.text(session().read().json(export.path()).select("id"));
  }
}
