package io.sluice.write.input;

import static io.sluice.testing.TestSpark.ids;
import static io.sluice.testing.TestSpark.jobsOf;
import static io.sluice.testing.TestSpark.session;
import static io.sluice.testing.TestSpark.values;
import static io.sluice.testing.TestSpark.withSetting;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.sluice.error.PipelineException;
import io.sluice.testing.Rival;
import io.sluice.testing.ScriptedLogStore;
import io.sluice.testing.TableTest;
import io.sluice.testing.TestStream;
import io.sluice.testing.TestTable;
import io.sluice.testing.TestWrite;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Writes whose input reads their own target, while another writer changes it. */
@Tag("slow")
class StaleReadTest extends TableTest {
  @Override
  protected TestTable tableAt(Path folder) {
    return TestTable.remote(folder);
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void anAntiJoinAppendsAnIdOnceOnEitherRoute(boolean hasConstraint) throws IOException {
    table.write().append(1);
    if (hasConstraint) {
      table.sql("ALTER TABLE $t ADD CONSTRAINT positive CHECK (id > 0)");
    }
    assertThat(isBlindAppend(0)).isTrue();
    ScriptedLogStore.beforeNextCommit(table, () -> table.write().append(missing(2)));

    assertConflict(() -> table.write().append(missing(2)));

    assertThat(table.ids()).containsExactly(1, 2);
    assertThat(isBlindAppend(table.commits() - 1)).isFalse();
    assertThat(table.dataFiles()).hasSize(2);
    table.write().append(missing(2, 3));
    assertThat(table.ids()).containsExactly(1, 2, 3);
  }

  @Test
  @Tag("quick")
  void aRewriteFromItselfDoesNotBringBackWhatDeltaDeleted() {
    table.write().append(ids(1, 2).coalesce(1));
    ScriptedLogStore.beforeNextCommit(table, () -> table.sql("DELETE FROM $t WHERE id = 2"));

    assertConflict(() -> table.write().overwrite(own()));

    assertThat(table.ids()).containsExactly(1);
  }

  @Test
  void aConflictLeavesTheQuarantineAndTheOtherSinksAlone() {
    TestTable copy = tableAt(lake.resolve("copy"));
    table.write().append(1);
    TestWrite write =
        copy.write(
            "expect_or_quarantine.positive",
            "id > 0",
            "sinks",
            "[{\"path\": \"%s\"}]".formatted(table.path()));

    assertConflict(
        () ->
            Rival.during(
                () -> write.append(Rival.in(missing(2, -1))), () -> table.write().append(2)));

    assertThat(table.ids()).containsExactly(1, 2);
    assertThat(copy.dataFiles()).isEmpty();
    assertThat(copy.quarantine().dataFiles()).isEmpty();
  }

  @Test
  void aSubqueryThatDeltaAnswersFromStatisticsIsARead() {
    table.write().partitionBy("p").append(values("id, p", "(1, 'a')"));
    ScriptedLogStore.beforeNextCommit(
        table, () -> table.write().append(values("id, p", "(2, 'b')")));

    assertConflict(
        () ->
            table.write().append(table.sql("SELECT (SELECT max(id) FROM $t) + 1 AS id, 'a' AS p")));

    assertThat(table.ids()).containsExactly(1, 2);
  }

  @Test
  void aViewOfAnotherSpellingOfThePathIsARead() throws IOException {
    TestTable local = TestTable.local(table.folder());
    local.write().append(1);
    Path link = Files.createSymbolicLink(lake.resolve("link"), table.folder());
    session()
        .read()
        .format("delta")
        .load("file://" + link + "/")
        .write()
        .format("pipeline")
        .option("pipeline_view_name", "stale_orders")
        .save();

    assertConflict(
        () ->
            Rival.during(
                () -> local.write().overwrite(Rival.in(session().table("live.stale_orders"))),
                () -> local.write().append(2)));

    assertThat(local.ids()).containsExactly(1, 2);
  }

  @Test
  void aCachedFrameThatMissedACommitIsComputedAgain() throws IOException {
    TestTable local = TestTable.local(table.folder());
    local.write().append(1);
    Dataset<Row> cached = local.read().cache();
    try {
      assertThat(cached.count()).isOne();
      table.write().append(2); // Under another scheme, so that Spark's cache does not hear of it.

      local.write().overwrite(cached.selectExpr("10 * id AS id"));
      assertThat(local.ids()).containsExactly(10, 20);
      assertConflict(
          () ->
              Rival.during(
                  () -> local.write().overwrite(Rival.in(cached)), () -> table.write().append(3)));
    } finally {
      cached.unpersist();
    }
    assertThat(local.ids()).containsExactly(3, 10, 20);
  }

  @Test
  void aMergeWhoseEventsReadTheTableConflicts() {
    TestWrite merge =
        table.write("merge_cdc_options.primary_keys", "id", "merge_cdc_options.order_by", "seq");
    merge.append(values("id, seq, n", "(1, 1, 10)"));
    ScriptedLogStore.beforeNextCommit(table, () -> table.sql("UPDATE $t SET n = 20"));

    assertConflict(() -> merge.append(own().selectExpr("id", "seq + 1 AS seq", "n + 1 AS n")));

    assertThat(table.rows("id", "n")).containsExactly("1 20");
  }

  @Test
  void aStreamThatJoinsItsTargetFailsAndRepeatsTheBatch() {
    TestStream stream = TestStream.in(lake).add(1, 2).add(2, 3).add(3, 4);
    table.write().append(1);
    Runnable run =
        () ->
            TestStream.run(
                stream.writer(stream.rows().join(own(), "id", "left_anti"), table.write()));
    ScriptedLogStore.beforeNextCommit(table, () -> table.write().append(2));

    assertConflict(run);
    run.run();

    assertThat(table.ids()).containsExactly(1, 2, 3, 4);
  }

  @Test
  void aDroppedColumnConflictsAndANewColumnDoesNot() {
    table
        .write("metadata.properties.delta.columnMapping.mode", "name")
        .append(values("id, a", "(1, 1)"));
    ScriptedLogStore.beforeNextCommit(table, () -> table.sql("ALTER TABLE $t ADD COLUMN b INT"));
    table.write().append(own());
    ScriptedLogStore.beforeNextCommit(table, () -> table.sql("ALTER TABLE $t DROP COLUMN a"));
    assertConflict(() -> table.write().overwrite(own()));
    assertThat(table.rows()).containsExactly("1 null", "1 null");
  }

  @Test
  void compactionAndTimeTravelAreNoConflict() {
    table.write().append(1);
    table.write().append(2);
    ScriptedLogStore.beforeNextCommit(table, () -> table.sql("OPTIMIZE $t"));
    table.write().overwrite(own().selectExpr("10 * id AS id"));
    ScriptedLogStore.beforeNextCommit(table, () -> table.write().append(3));
    table.write().append(table.sql("SELECT * FROM $t VERSION AS OF 0"));

    assertThat(table.ids()).containsExactly(1, 3, 10, 20);
  }

  @Test
  void onlyRowsThatPassTheFiltersConflict() {
    table.write().partitionBy("p").append(values("id, p", "(1, 'a')"));
    Runnable copy = () -> table.write().append(own().where("p = 'a' AND id < 5"));
    ScriptedLogStore.beforeNextCommit(
        table, () -> table.write().append(values("id, p", "(2, 'b'), (7, 'a')")));
    copy.run();
    ScriptedLogStore.beforeNextCommit(
        table, () -> table.write().append(values("id, p", "(3, 'a')")));
    assertConflict(copy);

    assertThat(table.ids()).containsExactly(1, 1, 2, 3, 7);
  }

  @Test
  void aFilterOnTheClockDoesNotExcuseARivalsLaterRow() {
    table.write().partitionBy("p").append(values("id, p, at", "(1, 'a', now())"));
    Runnable keepPast =
        () ->
            table
                .write("replaceWhere", "p = 'a'")
                .overwrite(own().where("p = 'a' AND at <= now()"));
    ScriptedLogStore.beforeNextCommit(
        table, () -> table.write().append(values("id, p, at", "(2, 'b', now())")));
    keepPast.run();
    ScriptedLogStore.beforeNextCommit(
        table, () -> table.write().append(values("id, p, at", "(3, 'a', now())")));
    assertConflict(keepPast);

    assertThat(table.ids()).containsExactly(1, 2, 3);
  }

  @Test
  void aDeletionVectorConflictsOnlyInAFileWithRowsThatWereRead() {
    table
        .write("metadata.properties.delta.enableDeletionVectors", "true")
        .append(ids(1, 2).coalesce(1));
    table.write().append(ids(11, 12).coalesce(1));
    Runnable copy = () -> table.write().append(own().where("id < 10").selectExpr("100 * id AS id"));
    ScriptedLogStore.beforeNextCommit(table, () -> table.sql("DELETE FROM $t WHERE id = 12"));
    copy.run();
    ScriptedLogStore.beforeNextCommit(table, () -> table.sql("DELETE FROM $t WHERE id = 2"));
    assertConflict(copy);

    assertThat(table.ids()).containsExactly(1, 11, 100, 200);
  }

  @Test
  void aTableThatWasCreatedAgainConflicts() {
    table.write().append(1);
    Runnable replace =
        () -> {
          table.write().reset();
          table.write().append(2);
        };

    assertThatThrownBy(() -> Rival.during(() -> table.write().overwrite(Rival.in(own())), replace))
        .hasMessageMatching("(?s)\\[(READ_CONFLICT|TARGET_CHANGED)].*");

    assertThat(table.ids()).containsExactly(2);
  }

  @Test
  void aCurrentCacheIsUsedAndAnOldOneIsNotUnderAdaptiveExecution() {
    TestTable local = TestTable.local(table.folder());
    local.write().append(1);
    withSetting(
        "spark.sql.adaptive.enabled",
        "true",
        () -> {
          Dataset<Row> cached = local.read().distinct().selectExpr("id", "uuid() AS token").cache();
          try {
            String token = cached.first().getString(1);
            local.write().append(cached);
            assertThat(local.rows("token")).contains(token);
            cached.count();
            table.write().append(2);
            local.write().overwrite(cached);
          } finally {
            cached.unpersist();
          }
        });

    assertThat(local.ids()).containsExactly(1, 2);
  }

  @Test
  void writersThatReadTheirOwnRowsDoNotFailOneAnother() {
    table.writer("east").append(1);
    table.writer("west").append(2);
    table.sql("OPTIMIZE $t"); // West's overwrite must now copy east's row.
    Runnable rewrite =
        () ->
            table
                .writer("east")
                .overwrite(own("shared.writer_id", "east").selectExpr("10 * id AS id"));
    ScriptedLogStore.beforeNextCommit(table, () -> table.writer("west").overwrite(3));
    rewrite.run();
    assertThat(table.ids()).containsExactly(3, 10);

    int alone = jobsOf(rewrite);
    Dataset<Row> four = ids(4);
    ScriptedLogStore.beforeNextCommit(table, () -> table.writer("west").append(four));
    assertThat(jobsOf(rewrite)).as("only the rival's job is added").isEqualTo(alone + 1);

    ScriptedLogStore.beforeNextCommit(table, () -> table.writer("east").append(5));
    assertConflict(rewrite);
    ScriptedLogStore.beforeNextCommit(table, () -> table.writer("west").append(6));
    assertConflict(() -> table.writer("east").append(missing(6)));
    assertThat(table.ids()).containsExactly(3, 4, 5, 6, 1000);
  }

  @Test
  void aFilterThatImpliesOwnershipIsEnough() {
    TestWrite even = table.write("shared.where", "id % 2 = 0");
    TestWrite odd = table.write("shared.where", "id % 2 = 1");
    even.append(2);
    odd.append(1);
    table.sql("OPTIMIZE $t");
    ScriptedLogStore.beforeNextCommit(table, () -> odd.overwrite(3));
    even.overwrite(own().where("id IN (2, 4)").selectExpr("2 * id AS id"));
    ScriptedLogStore.beforeNextCommit(table, () -> odd.append(5));
    even.overwrite(own("shared.where", "id % 2 = 0").selectExpr("2 * id AS id"));

    assertThat(table.ids()).containsExactly(3, 5, 8);
  }

  private Dataset<Row> own() {
    return session().read().format("pipeline").load(table.path());
  }

  private Dataset<Row> own(String option, String value) {
    return session().read().format("pipeline").option(option, value).load(table.path());
  }

  private Dataset<Row> missing(int... wanted) {
    return ids(wanted).join(table.read(), "id", "left_anti").coalesce(1);
  }

  private boolean isBlindAppend(long version) throws IOException {
    List<String> actions =
        Files.readAllLines(
            table.folder().resolve(String.format(Locale.ROOT, "_delta_log/%020d.json", version)));
    return actions.get(0).contains("\"isBlindAppend\":true");
  }

  static void assertConflict(Runnable write) {
    assertThatThrownBy(write::run)
        .isInstanceOf(PipelineException.class)
        .hasMessageStartingWith("[READ_CONFLICT]");
  }
}
