package io.sluice.maintenance;

import static io.sluice.testing.TestSpark.session;
import static io.sluice.testing.TestSpark.values;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.sluice.format.delta.history.StreamPosition;
import io.sluice.spec.Format;
import io.sluice.spec.TargetSpec;
import io.sluice.testing.ScriptedLogStore;
import io.sluice.testing.TestWrite;
import io.sluice.write.ownership.Owner;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("slow")
class CompactionTest extends MaintenanceTest {
  @Test
  void predicateWritersKeepTheirOwnFilesAndTags() {
    TestWrite low = table.write("shared.where", "id < 10");
    TestWrite high = table.writer("high").with("shared.where", "id >= 10");
    low.txn("job", 1).append(rows(1));
    low.append(rows(2));
    high.append(rows(11));
    high.append(rows(12));
    for (Dataset<Row> plain : List.of(rows(3), rows(4), rows(13), rows(5, 15))) {
      plain.write().format("delta").mode("append").save(table.path());
    }

    MaintenanceResult result = maintain(table, Duration.ZERO);

    assertThat(result.notes())
        .singleElement()
        .asString()
        .contains("1 file in which another tool has mixed");
    assertThat(idsByFile(table)).containsExactly("[1, 2]", "[11, 12]", "[13]", "[3, 4]", "[5, 15]");
    List<String> owners = new ArrayList<>();
    snapshot(table)
        .forEachFile(
            file ->
                owners.add(
                    file.tags().getOrDefault(Owner.TAG, "none")
                        + (file.statistics().orElseThrow().contains("\"maxValues\":{\"id\":12}")
                            ? " to 12"
                            : "")));
    assertThat(owners).hasSize(5).contains("high to 12").filteredOn("none"::equals).hasSize(3);
    assertThat(low.txn("job", 1).append(rows(1)).rowsWritten()).isZero();
  }

  @Test
  void partitionsDeletionVectorsColumnMappingAndRowIdsSurvive() {
    table.sql(
        "CREATE TABLE $t (id INT, `the day` STRING) USING delta PARTITIONED BY (`the day`)"
            + " TBLPROPERTIES ('delta.columnMapping.mode' = 'name', 'delta.enableDeletionVectors' ="
            + " true, 'delta.enableRowTracking' = true, 'delta.enableChangeDataFeed' = true)");
    table
        .write()
        .append(values("id, `the day`", "(1, 'a b%'), (2, NULL), (3, 'c'), (4, 'c')").coalesce(1));
    table.write().append(values("id, `the day`", "(5, 'a b%'), (6, NULL)").coalesce(1));
    table.sql("UPDATE $t SET id = 7 WHERE id = 3");
    streams = List.of(new StreamPosition("feed", snapshot(table).tableId(), 3, false));
    String[] columns = {"*", "_metadata.row_id", "_metadata.row_commit_version"};
    List<String> before = table.rows(columns);

    MaintenanceResult first = maintain(table, WEEK.plusDays(1));
    streams = List.of();
    MaintenanceResult second = maintain(table, WEEK.plusDays(1));

    assertThat(List.of(first.compacted(), first.compactedInto(), first.abandoned()))
        .containsExactly(6L, 3L, 0L);
    assertThat(first.notes())
        .as("the change file")
        .containsExactly("not vacuumed: 1 file that feed has yet to read");
    assertThat(List.of(second.compacted(), second.vacuumed(), second.abandoned()))
        .containsExactly(0L, 8L, 0L);
    assertThat(table.dataFiles()).hasSize(3);
    assertThat(table.entries()).noneMatch(name -> name.contains("deletion_vector"));
    assertThat(table.rows(columns)).isEqualTo(before);
    assertThat(
            session()
                .read()
                .format("delta")
                .option("readChangeFeed", true)
                .option("startingVersion", 4)
                .load(table.path())
                .count())
        .isZero();
  }

  @Test
  void aRivalsOverwriteWinsAndTheOtherWriterIsStillCompacted() {
    for (int id : new int[] {1, 2, 11, 12}) {
      table.writer(id < 10 ? "east" : "west").append(rows(id));
    }
    ScriptedLogStore.beforeNextCommit(table, () -> table.writer("east").overwrite(rows(3)));

    MaintenanceResult result = maintain(table, Duration.ZERO);

    assertThat(result.notes())
        .singleElement()
        .asString()
        .contains("2 files, because another writer");
    assertThat(idsByFile(table)).containsExactly("[11, 12]", "[3]");
    assertThat(table.dataFiles()).as("four first files, the rival's and one copy").hasSize(6);
  }

  @Test
  @Tag("quick")
  void aCommitWhoseAnswerIsLostKeepsItsFiles() {
    table.write("metadata.properties.delta.appendOnly", "true").clusterBy("id").append(rows(2));
    table.write().append(rows(1));
    ScriptedLogStore.afterNextCommit(
        table,
        () -> {
          throw new IOException("timed out");
        });

    assertThat(maintain(table, Duration.ZERO).compacted()).isEqualTo(2);
    assertThat(idsByFile(table)).containsExactly("[1, 2]");
  }

  @Test
  void aRetryStillReplacesTheRejectsOfItsEarlierTry() {
    TestWrite write = table.write("expect_or_quarantine.small", "id < 10");
    write.txn("job", 1).append(rows(1, 11));
    write.txn("job", 2).append(rows(12));
    write.append(rows(13));
    ScriptedLogStore.beforeNextCommit(
        table,
        () -> {
          throw new IOException("down");
        });
    assertThatThrownBy(() -> write.txn("job", 3).append(rows(2, 14)))
        .hasMessageContaining("had already committed");

    maintain(table.quarantine(), Duration.ZERO);
    write.txn("job", 3).append(rows(2, 15));

    assertThat(idsByFile(table.quarantine())).containsExactly("[11, 12]", "[13]", "[15]");
  }

  @Test
  void aCompactionThatFailsLosesNothingAndCanBeRepeated() {
    table.write().append(rows(1));
    table.write().append(rows(2));
    ScriptedLogStore.beforeNextCommit(
        table,
        () -> {
          throw new IOException("down");
        });

    MaintenanceResult failed =
        run(TargetSpec.at(table.path(), Format.DELTA, Map.of()), Instant.now(), false);
    MaintenanceResult again = maintain(table, WEEK.plusDays(1));

    assertThat(failed.failures()).singleElement().asString().contains("COMMIT_OUTCOME_UNKNOWN");
    assertThat(List.of(failed.compacted(), again.abandoned(), again.compacted()))
        .containsExactly(0L, 1L, 2L);
    assertThat(idsByFile(table)).containsExactly("[1, 2]");
  }
}
