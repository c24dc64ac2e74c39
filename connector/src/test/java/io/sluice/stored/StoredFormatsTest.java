package io.sluice.stored;

import static io.sluice.testing.TestTable.text;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.sluice.api.WriteResult;
import io.sluice.error.ErrorCode;
import io.sluice.merge.Merges;
import io.sluice.report.History;
import io.sluice.report.RunRecord;
import io.sluice.run.NodeOutcome;
import io.sluice.run.RunResult;
import io.sluice.testing.TestSpark;
import io.sluice.testing.TestTable;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Goes on with what earlier releases stored. {@code -Dformats.update} adds this one's archive. */
@Tag("slow")
class StoredFormatsTest {
  @TempDir Path folder;

  @BeforeAll
  static void addArchiveOnRequest(@TempDir Path empty) throws IOException {
    if (System.getProperty("formats.update") != null
        && !Files.exists(StoredLake.currentArchive())) {
      new StoredLakeWriter(StoredLake.in(empty.toRealPath())).write(StoredLake.currentArchive());
    }
  }

  static List<Path> archives() throws IOException {
    try (Stream<Path> all = Files.list(StoredLake.ARCHIVES)) {
      return all.sorted().toList();
    }
  }

  @Test
  @Tag("quick")
  void currentVersionsAreArchivedAndDocumented() {
    assertThat(StoredLake.currentArchive()).as("-Dformats.update writes it").exists();
    for (StoredFormat format : StoredFormat.values()) {
      assertThat(Path.of("..", "docs", "stored-formats.md"))
          .content(StandardCharsets.UTF_8)
          .containsPattern(
              "\\| \\[%s]\\(.*\\) \\| %d \\|".formatted(format.label(), format.version()));
    }
  }

  @ParameterizedTest
  @MethodSource("archives")
  void tablesKeepTheirMarkersWritersOptionsAndStreams(Path archive) throws IOException {
    StoredLake lake = StoredLake.unpack(archive, folder);
    TestTable orders = lake.orders();

    assertThat(orders.writer("east").txn("job", 1).append(99).rowsWritten()).isZero();
    assertThat(orders.writer("east").txn("job", 2).append(2, -2).rowsQuarantined()).isOne();
    orders.writer("west").overwrite(20);
    assertThat(lake.followEast().rowsWritten()).isOne();

    assertThat(orders.rows()).containsExactly("east 1", "east 2", "west 20");
    assertThat(orders.quarantine().ids()).containsExactly(-2, -1);
    assertThat(lake.table("copy").ids()).containsExactly(1, 2);
    assertThat(text(lake.session().table("pipeline.shop.large"))).containsExactly("20");
    assertThat(text(lake.session().sql("DESCRIBE NAMESPACE pipeline.shop")))
        .contains("Comment The shop");
    assertThatThrownBy(() -> lake.region("rival", "id = 1").append(1))
        .hasMessageStartingWith("[ROW_NOT_OWNED]");
  }

  @ParameterizedTest
  @MethodSource("archives")
  @Tag("quick")
  void lateEventMeetsItsTombstoneAndAFolderKnowsItsMarkers(Path archive) throws IOException {
    StoredLake lake = StoredLake.unpack(archive, folder);

    lake.merge("(2, 4, 'late'), (3, 1, 'new')");
    lake.export().txn("job", 1).append(99);
    lake.export().txn("job", 2).append(2);

    assertThat(text(lake.session().table("pipeline.shop.customers")))
        .containsExactly("1 1 Ada", "3 1 new");
    assertThat(text(lake.session().read().json(lake.table("export").path())))
        .containsExactly("1", "2");
  }

  @Test
  void stateWithoutADigestKeepsItsTombstonesAcrossAGapOnTheUsersWord() throws IOException {
    StoredLake lake = StoredLake.unpack(archives().get(0), folder);
    TestTable customers = lake.table("customers");
    String lastMerge = Long.toString(customers.commits() - 1);
    String option = "merge_cdc_options.no_restore_after";
    Merges.expireLog(customers);
    assertThatThrownBy(() -> lake.merge("(2, 4, 'late')"))
        .hasMessageContainingAll("[MERGE_STATE_CONFLICT]", option + "=" + lastMerge);

    lake.merge("(2, 4, 'late'), (3, 1, 'new')", option, lastMerge);

    assertThat(customers.rows()).containsExactly("1 1 Ada", "3 1 new");
  }

  @ParameterizedTest
  @MethodSource("archives")
  void cdcStateKnowsItsSequenceAndFollowsARenamedColumnIntoAClone(Path archive) throws IOException {
    StoredLake lake = StoredLake.unpack(archive, folder);
    TestTable customers = lake.table("customers");
    TestTable clone = lake.table("clone");
    assertThatThrownBy(() -> lake.merge("(3, 1, 'new')", "merge_cdc_options.order_by", "id"))
        .hasMessageContainingAll("[MERGE_STATE_CONFLICT]", "ordered by [at]");
    customers.sql("ALTER TABLE $t SET TBLPROPERTIES ('delta.columnMapping.mode' = 'name')");
    customers.sql("ALTER TABLE $t RENAME COLUMN id TO key");
    clone.sql("CREATE TABLE $t SHALLOW CLONE delta.`%s`".formatted(customers.path()));

    clone
        .write("merge_cdc_options.primary_keys", "key", "merge_cdc_options.order_by", "at")
        .append(TestSpark.values("key, at, name", "(2, 4, 'late'), (3, 1, 'new')"));

    assertThat(clone.rows()).containsExactly("1 1 Ada", "3 1 new");
  }

  @ParameterizedTest
  @MethodSource("archives")
  void runnerFinishesTheReplayAndGoesOnWhereItWas(Path archive) throws IOException {
    StoredLake lake = StoredLake.unpack(archive, folder);
    lake.land(2, "id\n3\n");

    RunResult result = lake.pipeline().run();

    assertThat(result.succeeded()).as("%s", result).isTrue();
    assertThat(TestTable.local(lake.project().table("events")).ids()).containsExactly(1, 2, 3);
    assertThat(TestTable.local(lake.project().table("events_quarantine")).ids()).containsExactly(9);
    assertThat(TestTable.local(lake.project().table("seed")).commits()).isOne();
    // Two old runs, the killed replay from its journal, and this run.
    History history = new History(lake.session(), lake.spec());
    assertThat(history.read(history.updates()))
        .extracting(RunRecord::cause)
        .containsExactlyInAnyOrder("run", "run", "replay", "run");
  }

  @ParameterizedTest
  @MethodSource("archives")
  void rootIsAdoptedWithoutARebuildAndItsNextEditIsJudged(Path archive) throws IOException {
    StoredLake lake = StoredLake.unpack(archive, folder);
    TestTable events = TestTable.local(lake.project().table("events"));
    String yaml = Files.readString(lake.project().folder().resolve("pipeline.yaml"));
    List<String> files = events.dataFiles();
    for (String edited :
        List.of(
            yaml.replace("as_stream: true", "").replaceFirst("reader_kwargs.*", ""),
            yaml.replaceFirst("name: \\w+", "name: rival"))) {
      lake.project().write("pipeline.yaml", edited);
      assertThat(((NodeOutcome.Failed) lake.pipeline().run().node("events")).error().code())
          .isIn(ErrorCode.DEFINITION_CHANGED, ErrorCode.TABLE_OWNED);
    }
    lake.project().write("pipeline.yaml", yaml);
    assertThat(lake.pipeline().run().succeeded()).isTrue();
    assertThat(events.dataFiles()).containsAll(files);
    assertThat(events.ids()).containsExactly(1, 2);

    lake.project()
        .write(
            "pipeline.yaml",
            yaml.replace("as_stream: true", "as_stream: true\n      drop_duplicates: true"));
    assertThat(((NodeOutcome.Failed) lake.pipeline().run().node("events")).error())
        .hasMessageContaining("now needs that of deduplication");
  }

  @Test
  void failedRunIsCompleted() throws IOException {
    StoredLake lake = StoredLake.unpack(StoredLake.currentArchive(), folder);
    assertThat(lake.batches("id > 0").run().succeeded()).isTrue();
    assertThat(lake.table("batches/.sluice/tables/a").rows()).containsExactly("1");
    assertThat(lake.table("batches/.sluice/tables/b").rows()).containsExactly("1");
  }

  @Test
  void tableGetsItsVersionOnlyInACommitThatChangesItsPropertiesAnyway() throws IOException {
    TestTable plain = TestTable.local(folder.resolve("plain"));
    TestTable shared = TestTable.local(folder.resolve("shared"));

    assertThat(
            List.of(
                plain.write().append(1),
                plain.write().append(2),
                shared.writer("east").append(1),
                shared.writer("west").overwrite(2)))
        .extracting(WriteResult::committer)
        .containsOnly("kernel");

    assertThat(List.of(plain.commits(), shared.commits())).containsOnly(2L);
    assertThat(commit(shared, 0)).contains("\"sluice.format\":\"1\"");
    assertThat(commit(plain, 0)).doesNotContain("sluice.format");
    assertThat(commit(plain, 1) + commit(shared, 1)).doesNotContain("metaData");
  }

  private static String commit(TestTable table, int version) throws IOException {
    return Files.readString(table.folder().resolve("_delta_log/%020d.json".formatted(version)));
  }
}
