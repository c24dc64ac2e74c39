package io.sluice.format.files;

import static io.sluice.testing.ScriptedLogStore.beforeNextCommit;
import static io.sluice.testing.TestSpark.ids;
import static io.sluice.testing.TestSpark.session;
import static io.sluice.testing.TestSpark.values;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.sluice.api.ExpectationResult;
import io.sluice.api.WriteResult;
import io.sluice.error.ErrorCode;
import io.sluice.testing.RemoteFileSystem;
import io.sluice.testing.TableTest;
import io.sluice.testing.TestStream;
import io.sluice.testing.TestTable;
import io.sluice.testing.TestWrite;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.spark.sql.DataFrameReader;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@Tag("slow")
class FileSinkTest extends TableTest {
  private static final String POSITIVE = "expect_or_quarantine.positive";

  @Override
  protected TestTable tableAt(Path folder) {
    return TestTable.remote(folder);
  }

  @ParameterizedTest
  @ValueSource(strings = {"parquet", "csv", "json", "jsonl", "orc", "avro"})
  void valuesAndPartitionsComeBackUnchangedAndRejectsGoToADeltaQuarantine(String format) {
    Dataset<Row> rows =
        values(
                "id, p, note",
                "(1, 'p:q', ' a,\"b\" '), (2, '5% off', 'two\\n"
                    + "lines'), (3, 'u/v', NULL), (4, NULL, 'é'), (5, repeat('x', 80), 'z'), (-1,"
                    + " 'a', 'bad')")
            .selectExpr(
                "*",
                "TIMESTAMP '2024-03-01 09:00:00.123456' AS at",
                "CAST(1.50 AS DECIMAL(5, 2)) AS price");

    WriteResult result =
        table.write("format", format, POSITIVE, "id > 0").partitionBy("P").append(rows);

    assertThat(result)
        .isEqualTo(
            new WriteResult(
                6,
                5,
                1,
                0,
                "files",
                List.of(new ExpectationResult("positive", "quarantine", 5, 1))));
    List<String> expected = TestTable.text(rows.where("id > 0"));
    Dataset<Row> plain =
        reader(format)
            .schema(rows.schema())
            .option("multiLine", format.equals("csv"))
            .load(table.path());
    assertThat(TestTable.text(plain.selectExpr(rows.columns()))).isEqualTo(expected);
    Dataset<Row> own =
        session().read().format("pipeline").option("format", format).load(table.path());
    assertThat(own.schema().simpleString()).isEqualTo(rows.schema().simpleString());
    assertThat(TestTable.text(own)).isEqualTo(expected);
    assertThat(table.quarantine().rows("id", "_failed_expectations"))
        .containsExactly("-1 [positive]");
  }

  @Test
  void overwriteKeepsTheOldFilesUntilTheJobHasSucceededAndMayReadThem() {
    TestWrite write = table.write("format", "parquet");
    write.append(1, 2);

    assertThatThrownBy(
            () ->
                write.overwrite(
                    session().range(0, 9, 1, 3).selectExpr("CAST(10 / (8 - id) AS INT) AS id")))
        .hasMessageContaining("DIVIDE_BY_ZERO");
    assertThat(rows("parquet")).containsExactly("1", "2");
    assertThat(table.entries()).noneMatch(name -> name.contains("staging"));
    write.overwrite(reader("parquet").load(table.path()).selectExpr("id * 10 AS tens"));
    assertThat(rows("parquet")).containsExactly("10", "20");

    write.overwrite();
    assertThat(reader("parquet").load(table.path()).columns()).containsExactly("id");
    assertThat(rows("parquet")).isEmpty();
  }

  @Test
  @Tag("quick")
  void dynamicOverwriteReplacesOnlyTheFilledPartitions() {
    values("id, p", "(1, 'a'), (2, 'b'), (3, NULL)").write().partitionBy("p").json(table.path());

    table
        .write("format", "json", "partitionOverwriteMode", "dynamic")
        .overwrite(values("id, p", "(4, 'a'), (5, NULL)"));

    assertThat(rows("json")).containsExactly("2 b", "4 a", "5 null");
  }

  @Test
  void appendMatchesColumnsByNameAlsoInFilesOfAnotherWriter() {
    values("sku, bin", "('a', 1)").write().option("header", true).csv(table.path());
    TestWrite write = table.write("format", "csv");

    write.append(values("BIN, sku", "(2, 'b')"));
    write.append(values("bin", "(3)"));

    assertThat(rows("csv")).containsExactly("a 1", "b 2", "null 3");
    table.refusesAtOnce(
        ErrorCode.SCHEMA_MISMATCH, () -> write.append(values("sku, size", "('c', 1)")), "size");
    table.refusesAtOnce(
        ErrorCode.SCHEMA_MISMATCH, () -> write.append(values("bin", "(1.5)")), "could lose data");
    table.refusesAtOnce(
        ErrorCode.OPTION_CONFLICT,
        () -> write.with("sep", ";").append(values("bin", "(4)")),
        "sep=;");
    table.refusesAtOnce(
        ErrorCode.LAYOUT_INVALID, () -> write.partitionBy("bin").append(values("bin", "(4)")));
  }

  @Test
  void parquetGainsColumnsAndKeepsItsDeclaredTypes() {
    TestWrite write = table.write("format", "parquet", "schema_definition", "id BIGINT NOT NULL");
    write.append(1);
    write.append(values("note, id", "('x', '2')"));

    table.refuses(
        ErrorCode.CONSTRAINT_VIOLATED, () -> write.append(values("id", "(NULL)")), "NOT NULL");
    table.refusesAtOnce(
        ErrorCode.SCHEMA_MISMATCH,
        () -> write.with("mergeSchema", "false").append(values("id, size", "(3, 3)")),
        "size");
    assertThat(TestTable.text(reader("parquet").option("mergeSchema", true).load(table.path())))
        .containsExactly("1 null", "2 x");
  }

  @Test
  void writerOptionsReachTheFormatAndItsReader() throws IOException {
    table
        .write(
            "format",
            "CSV",
            "writer_kwargs.sep",
            ";",
            "writer_kwargs.header",
            "FALSE",
            "compression",
            "gzip",
            "maxRecordsPerFile",
            "1")
        .append(values("id, `a b`", "(1, 'x'), (2, 'y')").coalesce(1));

    assertThat(table.entries().stream().filter(name -> name.endsWith(".csv.gz"))).hasSize(2);
    assertThat(rows("text")).containsExactly("1;x", "2;y");
    assertThat(
            TestTable.text(
                session()
                    .read()
                    .format("pipeline")
                    .option("format", "csv")
                    .load(table.path())
                    .select("`a b`")))
        .containsExactly("x", "y");
  }

  @Test
  void rowOfOneNullIsStillARowInCsv() {
    table.write("format", "csv").append(values("note", "('a'), (NULL), ('')"));

    assertThat(rows("csv")).containsExactly("a", "null", "null");
  }

  @Test
  void columnsThatAFormatCannotHoldAreRefused() {
    table.refusesAtOnce(
        ErrorCode.SCHEMA_INVALID,
        () -> table.write("format", "csv").append(values("tags", "(array(1))")),
        "tags",
        "to_json");
    table.refusesAtOnce(
        ErrorCode.SCHEMA_INVALID, () -> table.write("format", "text").append(1), "INT");
    table.refusesAtOnce(
        ErrorCode.SCHEMA_INVALID,
        () -> table.write("format", "text").append(values("a, b", "('x', 'y')")),
        "exactly one");
    table.refusesAtOnce(
        ErrorCode.LAYOUT_INVALID,
        () -> table.write("format", "orc").partitionBy("id").append(1),
        "leaves none");
    table.refusesAtOnce(
        ErrorCode.OPTION_INVALID,
        () -> table.write("format", "csv", "quote", "abc").append(1),
        "quote");
    table.refuses(
        ErrorCode.VALUE_INVALID,
        () -> table.write("format", "text").append(values("line", "('one\\ntwo')")),
        "line break");
  }

  @Test
  void folderOfAnotherKindIsNeitherFilledNorCleared() throws IOException {
    TestTable delta = TestTable.remote(lake.resolve("delta"));
    delta.write().partitionBy("p").append(values("id, p", "(1, 'a')"));
    TestTable partition = TestTable.remote(delta.folder().resolve("p=a"));
    table.write("format", "parquet").append(1);

    delta.refusesAtOnce(
        ErrorCode.TARGET_NOT_FILES,
        () -> delta.write("format", "parquet").overwrite(2),
        "_delta_log");
    partition.refusesAtOnce(
        ErrorCode.TARGET_NOT_FILES,
        () -> partition.write("format", "parquet").reset(),
        "_delta_log");
    table.refusesAtOnce(
        ErrorCode.TARGET_NOT_FILES,
        () -> table.write("format", "csv").overwrite(2),
        "holds parquet files");
    table.refusesAtOnce(ErrorCode.TARGET_NOT_DELTA, () -> table.write().append(2));
    Files.writeString(table.folder().resolve("notes.txt"), "keep");
    table.refusesAtOnce(
        ErrorCode.TARGET_NOT_FILES,
        () -> table.write("format", "parquet").overwrite(2),
        "notes.txt");
    table.refusesAtOnce(
        ErrorCode.TARGET_NOT_FILES, () -> table.write("format", "parquet").reset(), "notes.txt");
  }

  @Test
  void folderOfSparksOwnStreamSinkCanOnlyBeReplaced() {
    TestStream stream = TestStream.in(lake).add(1);
    TestStream.run(stream.writer(stream.rows(), table.write()).format("json"));

    table.refusesAtOnce(
        ErrorCode.TARGET_NOT_FILES,
        () -> table.write("format", "json").append(2),
        "_spark_metadata");
    table.write("format", "json").overwrite(3);

    assertThat(rows("json")).containsExactly("3");
  }

  @ParameterizedTest
  @ValueSource(strings = {"append", "overwrite"})
  @Tag("quick")
  void commitThatDiesBetweenTwoMovesIsCompletedByItsRetry(String mode) {
    TestWrite write = table.write("format", "json", "maxRecordsPerFile", "1");
    write.append(1);
    RemoteFileSystem.failRename(table, 2);

    assertThatThrownBy(() -> write.txn("a", 1).save(mode, ids(2, 3, 4)))
        .hasMessageContaining("[COMMIT_OUTCOME_UNKNOWN]")
        .hasMessageContaining("completes it");
    assertThat(rows("json")).hasSize(2).contains("1");
    assertThat(write.txn("a", 1).save(mode, ids(2, 3, 4)).committer()).isEqualTo("none");

    assertThat(rows("json"))
        .isEqualTo(mode.equals("append") ? List.of("1", "2", "3", "4") : List.of("2", "3", "4"));
  }

  @Test
  void streamThatDiesBetweenTwoMovesFeedsADownstreamReaderEachRowOnce() {
    TestWrite write = table.write("format", "parquet", "maxRecordsPerFile", "1");
    TestStream stream = TestStream.in(lake).add(1, 2, 3);
    TestTable copy = TestTable.remote(lake.resolve("copy"));
    Runnable downstream =
        () ->
            TestStream.run(
                stream
                    .withCheckpoint("copying")
                    .writer(
                        session()
                            .readStream()
                            .format("pipeline")
                            .option("format", "parquet")
                            .load(table.path()),
                        copy.write()));
    RemoteFileSystem.failRename(table, 2);

    assertThatThrownBy(() -> stream.run(write)).hasMessageContaining("[COMMIT_OUTCOME_UNKNOWN]");
    downstream.run();
    stream.add(4).run(write);
    downstream.run();

    assertThat(copy.ids()).containsExactly(1, 2, 3, 4);
  }

  @Test
  void writersOfOneLocalFolderKeepAllRowsAndMarkers() {
    TestTable local = TestTable.local(lake.resolve("local [1]"));
    for (int round = 0; round < 2; round++) {
      IntStream.range(0, 4)
          .mapToObj(
              id ->
                  CompletableFuture.runAsync(
                      () -> local.write("format", "json").txn("job" + id, 0).append(id),
                      task -> new Thread(task).start()))
          .toList()
          .forEach(CompletableFuture::join);
    }

    assertThat(
            TestTable.text(
                session().read().format("pipeline").option("format", "json").load(local.path())))
        .containsExactly("0", "1", "2", "3");
    local.write("format", "json").reset();
    assertThat(local.folder()).doesNotExist();
    local.refuses(
        ErrorCode.EXPECTATION_FAILED,
        () -> local.write("format", "json", "expect_or_fail.small", "id < 2").append(1, 2));
  }

  @Test
  void quarantineOfPlainFilesIsReplacedOnARetryAndClearedWithItsSink() {
    TestWrite write =
        table
            .write("quarantine.format", "csv", "expect_or_quarantine.lucky", "rand() < 0.5")
            .txn("a", 1);
    TestTable rejects = table.quarantine();
    Dataset<Row> rows = ids(IntStream.range(0, 40).toArray());
    beforeNextCommit(
        table,
        () -> {
          throw new IOException("power cut");
        });

    assertThatThrownBy(() -> write.append(rows)).hasMessageContaining("had already committed");
    write.append(rows);

    Dataset<Row> stored = reader("csv").load(rejects.path());
    assertThat(
            Stream.concat(
                    table.ids().stream(),
                    TestTable.text(stored.select("id")).stream().map(Integer::valueOf))
                .sorted())
        .isEqualTo(IntStream.range(0, 40).boxed().toList());
    assertThat(TestTable.text(stored.select("_failed_expectations"))).containsOnly("[\"lucky\"]");
    rejects.refusesAtOnce(
        ErrorCode.QUARANTINE_CONFLICT,
        () ->
            TestTable.remote(lake.resolve("other"))
                .write(
                    "quarantine.path",
                    rejects.path(),
                    "quarantine.format",
                    "csv",
                    POSITIVE,
                    "id > 0")
                .overwrite(1));
    table.write("quarantine.format", "csv").overwrite(1);
    assertThat(rejects.entries()).noneMatch(name -> name.endsWith(".csv"));
    table.write("quarantine.format", "csv").reset();
    assertThat(rejects.entries()).isEmpty();
  }

  private static DataFrameReader reader(String format) {
    return session().read().format(format.equals("jsonl") ? "json" : format).option("header", true);
  }

  private List<String> rows(String format) {
    return TestTable.text(reader(format).load(table.path()));
  }
}
