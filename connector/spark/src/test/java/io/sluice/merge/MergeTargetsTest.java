package io.sluice.merge;

import static io.sluice.merge.Merges.cdc;
import static io.sluice.merge.Merges.events;
import static io.sluice.merge.Merges.merge;
import static io.sluice.merge.Merges.stateFiles;
import static io.sluice.testing.TestSpark.session;
import static io.sluice.testing.TestSpark.values;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.delta.tables.DeltaTable;
import io.sluice.PipelineSink;
import io.sluice.Sluice;
import io.sluice.api.MergeResult;
import io.sluice.api.WriteResult;
import io.sluice.error.ErrorCode;
import io.sluice.source.ProgressMetrics;
import io.sluice.testing.ScriptedLogStore;
import io.sluice.testing.TableTest;
import io.sluice.testing.TestStream;
import io.sluice.testing.TestTable;
import io.sluice.testing.TestWrite;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.BiFunction;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.functions;
import org.apache.spark.sql.streaming.StreamingQuery;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Merges into shared tables, tables with Delta's features, and from streams and the sink API. */
@Tag("slow")
class MergeTargetsTest extends TableTest {
  @Override
  protected TestTable tableAt(Path folder) {
    return TestTable.remote(folder);
  }

  @Test
  void sharedWritersHaveKeysOfTheirOwnAlsoInOneFile() {
    cdc(table.writer("east")).append(events("1 red @5, 2 red @5"));
    cdc(table.writer("west")).append(events("1 blue @1, 2 blue @1"));
    table.sql("OPTIMIZE $t");
    List<String> rewritten = new ArrayList<>();
    ScriptedLogStore.beforeNextCommit(
        table,
        () -> {
          table.dataFiles().stream()
              .filter(name -> !name.contains("staging/"))
              .forEach(rewritten::add);
          table.writer("north").append(values("id, colour", "(1, 'green')"));
        });

    cdc(table.writer("west")).append(events("1 pink @2, 2 @2"));

    assertThat(table.dataFiles())
        .as("a lost race repeats only the commit")
        .containsAll(rewritten)
        .hasSize(rewritten.size() + 1);
    assertThat(table.rows())
        .containsExactly("east 1 red", "east 2 red", "north 1 green", "west 1 pink");
    cdc(table.writer("west").with("refresh", "full")).append(events("2 blue @1"));
    assertThat(cdc(table.writer("east")).append(events("2 stale @4")).merge())
        .contains(new MergeResult(0, 0, 0, 1, 0, 0, false));
    assertThat(table.rows())
        .containsExactly("east 1 red", "east 2 red", "north 1 green", "west 2 blue");
  }

  @Test
  void anUpdateMustStayInsideItsWritersPredicate() {
    TestWrite write = cdc(table.write("shared.where", "colour LIKE 'r%'"));
    write.append(events("1 red @1"));

    assertThatThrownBy(() -> write.append(events("1 blue @2")))
        .hasMessageContaining("ROW_NOT_OWNED");
    assertThat(table.commits()).isEqualTo(1);
  }

  @Test
  void deltasFeaturesSeeAMergeAsOne() {
    DeltaTable.create(session())
        .location(table.path())
        .addColumn(
            DeltaTable.columnBuilder(session(), "serial")
                .dataType("BIGINT")
                .generatedAlwaysAsIdentity()
                .build())
        .addColumn("id", "INT")
        .addColumn("colour", "CHAR(5)")
        .addColumn(
            DeltaTable.columnBuilder(session(), "initial")
                .dataType("STRING")
                .generatedAlwaysAs("substring(colour, 1, 1)")
                .build())
        .partitionedBy("initial")
        .property("delta.enableChangeDataFeed", "true")
        .property("delta.enableRowTracking", "true")
        .property("delta.enableDeletionVectors", "true")
        .property("delta.columnMapping.mode", "name")
        .execute();
    cdc(table.write()).append(events("1 red @1, 2 red @1, 3 red @1, 4 red @1"));
    table.sql("DELETE FROM $t WHERE id = 4");
    List<String> identities = table.rows("id", "serial", "_metadata.row_id");

    cdc(table.write())
        .append(
            events("1 blue @2, 2 red @2, 3 @2, 5 green @2")
                .withColumn("size", functions.expr("IF(id = 5, 9, NULL)")));

    assertThat(table.rows("id", "trim(colour)", "initial", "size", "_metadata.row_commit_version"))
        .containsExactly("1 blue b null 3", "2 red r null 1", "5 green g 9 3");
    assertThat(table.rows("id", "serial", "_metadata.row_id"))
        .startsWith(identities.get(0), identities.get(1));
    assertThat(
            TestTable.text(
                session()
                    .read()
                    .format("delta")
                    .option("readChangeFeed", true)
                    .option("startingVersion", 3)
                    .load(table.path())
                    .select("id", "initial", "_change_type")))
        .containsExactly("1 b update_postimage", "1 r update_preimage", "3 r delete", "5 g insert");
    assertThat(
            TestTable.text(
                table
                    .sql("DESCRIBE HISTORY $t LIMIT 1")
                    .selectExpr("operation", "operationMetrics.numTargetRowsUpdated")))
        .containsExactly("MERGE 1");
  }

  @Test
  void aBrokenConstraintInAnUpdateCommitsNoSink() {
    TestTable log = tableAt(lake.resolve("log"));
    cdc(table.write("schema_definition", "id INT, colour STRING NOT NULL"))
        .append(events("1 red @1"));
    String sink =
        """
        [{"path": "%s", "merge_cdc_options": {"primary_keys": ["id"], "order_by": "seq", "exclude_columns": ["seq", "op"]}}]\
        """;

    assertThatThrownBy(
            () -> log.write("sinks", sink.formatted(table.path())).append(events("1 null @2")))
        .hasMessageContaining("CONSTRAINT_VIOLATED");

    assertThat(log.commits()).isZero();
    assertThat(table.commits()).isEqualTo(1);
  }

  @Test
  void filesOfOtherKeysAndPartitionsAreNeverOpened() throws IOException {
    table
        .write("maxRecordsPerFile", "10")
        .partitionBy("zone")
        .append(
            session()
                .range(0, 80, 1, 1)
                .selectExpr("id % 40 AS id", "IF(id < 40, 'a b', 'z') AS zone", "0 AS qty"));
    List<Path> others = new ArrayList<>();
    for (String name : table.dataFiles()) {
      if (name.startsWith("zone=z") || name.matches(".*-[12]\\.sluice\\..*")) {
        others.add(table.folder().resolve(name));
      }
    }
    assertThat(others).hasSize(6);
    for (Path file : others) {
      Files.move(file, lake.resolve(file.getFileName()));
    }

    merge(table.write(), "primary_keys", "zone, id")
        .append(values("id, zone, qty", "(0, 'a b', 1), (39, 'a b', 1)"));

    for (Path file : others) {
      Files.move(lake.resolve(file.getFileName()), file);
    }
    assertThat(table.rows("count(*)", "sum(qty)")).containsExactly("80 2");
  }

  @Test
  void keysSequencesAndValuesOfEveryKindSurviveTheState() {
    TestWrite write =
        merge(
            table.write(),
            "primary_keys",
            "at, price, code",
            "order_by",
            "lsn",
            "exclude_columns",
            "lsn",
            "truncate_where",
            "note = 'truncate'");
    BiFunction<String, String, Dataset<Row>> event =
        (lsn, note) ->
            session()
                .sql(
                    """
                    SELECT TIMESTAMP'1969-12-31 23:59:59.999999' AS at, 1.50 AS price, repeat('k', 99) AS code,
                      X'%s' AS lsn, '%s' AS note, parse_json('{"a": 1}') AS doc, array(DOUBLE('NaN')) AS odd, NULL AS nothing
                    """
                        .formatted(lsn, note));
    write.append(event.apply("01", "truncate").union(event.apply("7F", "first")));

    write.append(event.apply("80", "second"));
    WriteResult result =
        write.append(
            event
                .apply("80", "second")
                .union(event.apply("7F", "late"))
                .union(event.apply("01", "void")));

    assertThat(table.rows("note", "doc", "odd")).containsExactly("second {\"a\":1} [NaN]");
    assertThat(result.merge()).contains(new MergeResult(0, 0, 0, 2, 0, 1, false));
  }

  @Test
  void aLargeFirstLoadMakesFilesOfKeyRanges() {
    cdc(table.write())
        .append(
            session()
                .range(120_000)
                .selectExpr("id * 7 % 60000 AS id", "id AS qty", "id AS seq", "'U' AS op"));

    cdc(table.write()).append(values("id, qty, seq, op", "(0, 0, 59999, 'U'), (7, 0, 60002, 'D')"));

    assertThat(table.rows("count(*)", "count(DISTINCT id)", "min(qty)"))
        .containsExactly("59999 59999 60000");
    assertThat(table.dataFiles())
        .as("two ranges, and one of them rewritten")
        .filteredOn(name -> !name.startsWith("_"))
        .hasSize(3);
  }

  @Test
  @Tag("quick")
  void aStreamMergesEachBatchOnce() {
    TestStream stream = TestStream.in(lake).add(15, 21).add(13);
    Dataset<Row> changes =
        stream.rows().selectExpr("id DIV 10 AS id", "id AS qty", "id % 10 AS seq", "'U' AS op");
    TestWrite write = cdc(table.write("mode", "merge"), "scd_type", "2");

    StreamingQuery query = TestStream.run(stream.writer(changes, write));
    stream.forgetLastBatch();
    TestStream.run(stream.writer(changes, write));

    assertThat(table.rows()).containsExactly("1 13 3 5", "1 15 5 null", "2 21 1 null");
    assertThat(table.commits()).isEqualTo(2);
    assertThat(Sluice.resultOf(query).merge()).contains(new MergeResult(2, 0, 0, 1, 0, 0, false));
    Map<String, String> metrics = query.lastProgress().sink().metrics();
    assertThat(metrics).containsEntry("merge.late", "1");
    assertThat(ProgressMetrics.resultIn(metrics).flatMap(WriteResult::merge))
        .contains(new MergeResult(0, 0, 0, 1, 0, 0, false));
  }

  @Test
  void updateModeUpsertsOnThePrimaryKeys() {
    TestStream stream = TestStream.in(lake).add(1, 2).add(1);

    TestStream.run(
        stream
            .writer(stream.rows().groupBy("id").count(), table.write("primary_keys", "id"))
            .outputMode("update"));

    assertThat(table.rows()).containsExactly("1 2", "2 1");
    assertThat(table.entries())
        .noneMatch(name -> name.endsWith(".json") && name.startsWith("_sluice"));
  }

  @Test
  void storedOptionsMakeEveryAppendAMerge() {
    table
        .write(
            "metadata.properties.merge_cdc_options.primary_keys",
            "id",
            "metadata.properties.merge_cdc_options.order_by",
            "seq")
        .append(events("1 red @5, 1 old @1"));

    assertThat(table.write().append(events("1 stale @4")).merge())
        .contains(new MergeResult(0, 0, 0, 1, 0, 0, false));
    table.refusesAtOnce(
        ErrorCode.OPTION_CONFLICT,
        () -> table.write("replaceWhere", "id = 1").overwrite(events("1 red @6")),
        "change events");
    table.write().overwrite(events("1 blue @2, 1 old @1"));

    assertThat(table.rows()).containsExactly("1 blue 2 U");
    assertThat(stateFiles(table)).as("rows that store their sequence need no state").isEmpty();
  }

  @Test
  void theSinkApiDescribesAndCreatesAMerge() {
    PipelineSink sink =
        Sluice.sink(session(), cdc(table.write("path", table.path()), "scd_type", "2").options());
    Dataset<Row> events = events("1 red @1, 1 @2");

    assertThat(sink.create(events.schema())).isTrue();
    assertThat(table.schema())
        .isEqualTo("struct<id:int,colour:string,__start_at:int,__end_at:int>");
    assertThat(sink.write(events).merge()).contains(new MergeResult(1, 0, 1, 0, 0, 0, false));

    assertThat(sink.autoCdcArguments())
        .isEqualTo(
            Map.of(
                "target",
                table.path(),
                "source",
                "pre_orders",
                "keys",
                List.of("id"),
                "sequence_by",
                "seq",
                "stored_as_scd_type",
                2,
                "ignore_null_updates",
                false,
                "apply_as_deletes",
                "op = 'D'",
                "except_column_list",
                List.of("seq", "op")));
    assertThat(
            TestTable.text(
                session().table("pipeline.live." + sink.preMergeViewName().orElseThrow())))
        .containsExactly("1 null 2 D", "1 red 1 U");
    assertThat(Sluice.sink(session(), Map.of("path", table.path())).autoCdcArguments()).isEmpty();
  }
}
