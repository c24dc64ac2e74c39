package io.sluice.write.ownership;

import static io.sluice.testing.ScriptedLogStore.beforeNextCommit;
import static io.sluice.testing.TestSpark.ids;
import static io.sluice.testing.TestSpark.values;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.sluice.api.WriteResult;
import io.sluice.error.ErrorCode;
import io.sluice.testing.TableTest;
import io.sluice.testing.TestSpark;
import io.sluice.testing.TestTable;
import io.sluice.testing.TestWrite;
import java.io.IOException;
import java.nio.file.Files;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("slow")
class SharingTest extends TableTest {
  private static final String WHERE = "shared.where";

  @Test
  @Tag("quick")
  void writerColumnComesFirstAndCannotBeForged() {
    table
        .write("shared", "true", "pipeline_name", "sales", "node_name", "east")
        .append(values("id, _PIPELINE_WRITER", "(1, 'west')"));

    assertThat(table.schema()).isEqualTo("struct<_pipeline_writer:string,id:int>");
    assertThat(table.rows()).containsExactly("sales.east 1");
  }

  @Test
  void refreshReadsNoDataAndRunsOneJob() throws IOException {
    String longId = "east".repeat(20);
    table.writer(longId + 1).append(1);
    table.writer(longId + 2).append(2);

    for (String file : table.dataFiles()) {
      Files.writeString(table.folder().resolve(file), "not Parquet");
    }

    assertThat(TestSpark.jobsOf(() -> table.writer(longId + 1).overwrite(3))).isEqualTo(1);
    table.writer(longId + 2).overwrite(4);

    assertThat(table.ids()).containsExactly(3, 4);
  }

  @Test
  void partitioningByTheWriterColumnKeepsWritersApartThroughOptimize() {
    table.writer("east").partitionBy("_pipeline_writer").append(1, 2);
    table.writer("west").append(3, 4);
    table.sql("OPTIMIZE $t");

    WriteResult result = table.writer("east").with("mode", "overwrite").append(5);

    assertThat(result.committer()).isEqualTo("kernel");
    assertThat(table.rows()).containsExactly("east 5", "west 3", "west 4");
  }

  @Test
  void idsStayText() {
    List<String> writers = List.of("o'hare", "a\\b `${env:HOME}` ../", "East", "east");
    writers.forEach(id -> table.writer(id).append(1));
    table.sql("OPTIMIZE $t");

    table.writer(writers.get(1)).overwrite(2);
    table.writer("east").reset();

    assertThat(table.rows()).containsExactly("East 1", writers.get(1) + " 2", "o'hare 1");
  }

  @Test
  @Tag("quick")
  void ownerlessWritesAreRefusedNamingTheWriters() {
    table.writer("east").append(1);
    table.writer("west").append(2);

    table.refusesAtOnce(
        ErrorCode.WRITER_ID_MISSING, () -> table.write().overwrite(3), "east, west");
    table.refusesAtOnce(ErrorCode.WRITER_ID_MISSING, () -> table.write("shared", "true").append(3));
    table.refusesAtOnce(ErrorCode.WRITER_ID_MISSING, () -> table.write().reset());
  }

  @Test
  void sharedTableRefusesWhatWouldChangeOtherWritersRows() {
    table.writer("east").with("shared.column", "owner").append(values("id, p", "(1, 'a')"));
    TestWrite west = table.writer("west");

    table.refusesAtOnce(
        ErrorCode.SHARING_CONFLICT, () -> west.with("overwriteSchema", "true").overwrite(2));
    table.refusesAtOnce(
        ErrorCode.LAYOUT_INVALID,
        () -> west.partitionBy("p").overwrite(values("id, p", "(2, 'a')")));
    table.refusesAtOnce(
        ErrorCode.SHARING_CONFLICT, () -> west.with("shared.column", "other").append(2), "owner");
    table.refusesAtOnce(
        ErrorCode.SHARING_CONFLICT, () -> table.write(WHERE, "id = 2").append(2), "owner");
    west.with("reset_mode", "drop").overwrite(2);

    assertThat(table.rows()).containsExactly("east 1 a", "west 2 null");
  }

  @Test
  void onlyAnEmptyTableCanGainTheWriterColumn() {
    table.write().append(1);
    table.refusesAtOnce(
        ErrorCode.SHARING_CONFLICT, () -> table.writer("east").append(2), "_pipeline_writer");

    table.write().overwrite();
    table.writer("east").append(2);

    assertThat(table.rows()).containsExactly("east 2");
  }

  @Test
  void laktoryTableIsRecognisedAndRefreshedByItsStatistics() {
    for (String row : List.of("('east', 1)", "('west', 2)")) {
      values("_laktory_writer, id", row).write().format("delta").mode("append").save(table.path());
    }
    table.refusesAtOnce(
        ErrorCode.WRITER_ID_MISSING, () -> table.write().overwrite(9), "east, west");

    assertThat(table.writer("east").overwrite(3).committer()).isEqualTo("kernel");
    assertThat(table.rows()).containsExactly("east 3", "west 2");

    TestTable copy = TestTable.local(lake.resolve("copy"));
    copy.write().overwrite(table.read());
    assertThat(copy.write().overwrite(table.read()).rowsWritten()).isEqualTo(2);
  }

  @Test
  @Tag("quick")
  void markersBelongToTheirWriter() {
    table.writer("east").txn("a", 0).append(1);
    table.writer("west").txn("a", 0).append(2);
    table.writer("east").with("refresh", "full").txn("b", 0).append(3);

    table.writer("east").with("refresh", "full").txn("b", 0).append(9);
    table.writer("east").txn("a", 0).append(4);
    table.writer("west").txn("a", 0).append(9);

    assertThat(table.rows()).containsExactly("east 3", "east 4", "west 2");
  }

  @Test
  void predicateWriterMayWriteOnlyItsOwnRows() {
    table.write(WHERE, "id < 10").append(1);

    table.refuses(
        ErrorCode.ROW_NOT_OWNED,
        () -> table.write(WHERE, "id < 10").append(values("id", "(2), (NULL)")),
        "id=NULL");
    table.refuses(ErrorCode.ROW_NOT_OWNED, () -> table.write(WHERE, "id > 5").append(7), "id < 10");
    table.refusesAtOnce(
        ErrorCode.SHARING_CONFLICT, () -> table.writer("east").append(20), "predicates");
    table.refusesAtOnce(
        ErrorCode.SHARING_CONFLICT, () -> table.writer("east").with(WHERE, "id < 10").append(2));
    table.refusesAtOnce(ErrorCode.WRITER_ID_MISSING, () -> table.write().append(20), "id < 10");
    table.refusesAtOnce(
        ErrorCode.EXPRESSION_INVALID,
        () -> table.write(WHERE, "rand() < 2").append(20),
        "deterministic");
    table.refusesAtOnce(
        ErrorCode.EXPRESSION_INVALID,
        () -> table.write(WHERE, "id < year(current_date())").append(20),
        "current time");
  }

  @Test
  void overlappingNewcomerCannotRemoveAnEarlierWritersRows() {
    table.write(WHERE, "id < 10").append(1, 7);
    table.write(WHERE, "id > 5").append(20);
    table.sql("OPTIMIZE $t");

    table.write(WHERE, "id > 5").overwrite(21);
    assertThat(table.ids()).containsExactly(1, 7, 21);

    table.write(WHERE, "id < 10").reset();
    table.write(WHERE, "id > 5").append(6);
    assertThat(table.ids()).containsExactly(6, 21);
  }

  @Test
  void predicateChangesOnlyWithARefresh() {
    table.writer("east").with(WHERE, "id < 10").append(1);
    table.writer("west").with(WHERE, "id > 100").append(101);
    TestWrite moved = table.writer("east").with(WHERE, "id BETWEEN 10 AND 20");

    table.refusesAtOnce(ErrorCode.SHARING_CONFLICT, () -> moved.append(11), "refresh=full");
    moved.with("refresh", "full").append(11);
    moved.append(12);

    assertThat(table.ids()).containsExactly(11, 12, 101);
  }

  @Test
  void predicateClaimedDuringAWriteStillBindsIt() {
    TestTable remote = TestTable.remote(table.folder());
    beforeNextCommit(remote, () -> remote.write(WHERE, "id < 10").append(1));

    assertThatThrownBy(() -> remote.write(WHERE, "id > 5").append(7, 20))
        .hasMessageContaining("ROW_NOT_OWNED");

    assertThat(remote.ids()).containsExactly(1);
    assertThat(remote.dataFiles()).hasSize(1);
  }

  @Test
  @Tag("quick")
  void concurrentWritersOnALocalDiskNeverFailOneAnother() throws Exception {
    ExecutorService threads = Executors.newFixedThreadPool(4);
    CyclicBarrier start = new CyclicBarrier(4);
    List<Callable<Long>> writers =
        IntStream.range(0, 4)
            .<Callable<Long>>mapToObj(
                writer ->
                    () -> {
                      start.await();
                      long written = 0;
                      for (int round = 1; round <= 4; round++) {
                        written +=
                            table
                                .writer("w" + writer)
                                .with("expect_or_quarantine.positive", "id > 0")
                                .overwrite(ids(round, -round))
                                .rowsWritten();
                      }
                      return written;
                    })
            .toList();
    try {
      for (Future<Long> written : threads.invokeAll(writers)) {
        assertThat(written.get()).isEqualTo(4);
      }
    } finally {
      threads.shutdown();
    }

    assertThat(table.rows()).containsExactly("w0 4", "w1 4", "w2 4", "w3 4");
    assertThat(table.quarantine().ids()).containsExactly(-4, -4, -4, -4);
    assertThat(table.commits()).isEqualTo(16);
  }
}
