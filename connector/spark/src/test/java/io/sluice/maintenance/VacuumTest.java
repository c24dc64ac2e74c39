package io.sluice.maintenance;

import static io.sluice.testing.TestFiles.leave;
import static io.sluice.testing.TestSpark.session;
import static io.sluice.testing.TestSpark.values;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.ObjectMapper;
import io.sluice.datafile.NewFile;
import io.sluice.format.delta.action.Commit;
import io.sluice.format.delta.history.StreamPosition;
import io.sluice.format.delta.log.DeltaSnapshot;
import io.sluice.format.delta.protocol.TableDefinition;
import io.sluice.format.delta.table.DeltaChange;
import io.sluice.format.delta.table.DeltaTarget;
import io.sluice.format.delta.table.StagedFiles;
import io.sluice.merge.Merges;
import io.sluice.options.WriteContext;
import io.sluice.options.WriteParser;
import io.sluice.schema.TargetInput;
import io.sluice.spec.Format;
import io.sluice.spec.Mode;
import io.sluice.spec.TableDirectory;
import io.sluice.spec.TargetSpec;
import io.sluice.storage.UnusedFiles;
import io.sluice.testing.ScriptedLogStore;
import io.sluice.testing.TestTable;
import io.sluice.testing.TestWrite;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("slow")
class VacuumTest extends MaintenanceTest {
  @Test
  void onlyTheFilesOfDeadWritesAreAbandoned() {
    table.write().append(rows(1));
    Path root = table.folder();
    UUID slow = UUID.randomUUID();
    List<Path> dead =
        List.of(
            leave(root.resolve("part-0-" + UUID.randomUUID() + ".sluice.parquet"), 8),
            leave(root.resolve("_sluice_cdc/staging/1/a.parquet"), 8));
    List<Path> kept =
        List.of(
            leave(root.resolve("part-0-" + slow + ".sluice.parquet"), 8),
            leave(root.resolve("part-1-" + slow + ".sluice.parquet"), 1),
            leave(root.resolve("_sluice_cdc/staging/2/a.parquet"), 8),
            leave(root.resolve("_sluice_cdc/staging/2/b.parquet"), 1),
            leave(root.resolve("backup.parquet"), 8),
            leave(root.resolve("export/part-0-" + UUID.randomUUID() + ".parquet"), 8),
            leave(root.resolve("eu/part-0-" + UUID.randomUUID() + ".parquet"), 8),
            leave(root.resolve("eu/_delta_log/0.json"), 8));

    MaintenanceResult result = maintain(table, Duration.ZERO);

    assertThat(List.of(result.abandoned(), result.freedBytes())).containsExactly(2L, 6L);
    assertThat(dead).noneMatch(Files::exists);
    assertThat(kept).allMatch(Files::exists);
    assertThat(table.ids()).containsExactly(1);
  }

  @Test
  void aLiveFileStaysHoweverTheFileSystemSpellsItsFolder() throws IOException {
    table = TestTable.local(table.folder());
    table.write().partitionBy("country").append(values("id, country", "(1, 'us')"));
    // As a disk that ignores case lists it, where another write made the folder first.
    Path listed =
        Files.move(table.folder().resolve("country=us"), table.folder().resolve("country=US"));
    Path dead =
        leave(table.folder().resolve("country=fr/part-0-" + UUID.randomUUID() + ".parquet"), 8);
    Path awaited = Files.createDirectory(table.folder().resolve("country=de"));

    assertThat(maintain(table, WEEK.plusDays(1)).abandoned()).isOne();

    assertThat(dead.getParent()).doesNotExist();
    assertThat(awaited).exists();
    Files.move(listed, table.folder().resolve("country=us"));
    assertThat(table.ids()).containsExactly(1);
  }

  @Test
  void aWriteThatWasTakenForDeadFailsAndLeavesTheTableWhole() {
    TestWrite write = table.write("expect_or_quarantine.small", "id < 10");
    table.write().append(rows(1));
    ScriptedLogStore.afterNextCommit(table.quarantine(), () -> maintain(table, WEEK.plusDays(1)));

    assertThatThrownBy(() -> write.append(rows(2, 12)))
        .hasMessageContaining("its files were deleted while the write ran");

    assertThat(table.ids()).containsExactly(1);
  }

  @Test
  void aSlowWriteFailsAlthoughAKilledVacuumSparedItsOldestFile() {
    table.write().append(rows(1));
    DeltaTarget target =
        new DeltaTarget(session(), TargetSpec.at(table.path(), Format.DELTA, Map.of()));
    DeltaSnapshot snapshot = target.latest();
    TableDefinition definition = snapshot.definition().orElseThrow();
    StagedFiles staged =
        target.stage(snapshot, definition, TargetInput.of(definition.schema()), row -> List.of());
    leave(table.folder().resolve("spared.parquet"), 9);
    long oldest = Instant.now().minus(WEEK).toEpochMilli();
    staged.written(
        List.of(
            new NewFile("spared.parquet", Map.of(), 3, oldest, 1, "{}"),
            new NewFile("gone.parquet", Map.of(), 3, oldest + 1, 1, "{}")));
    DeltaChange append =
        new DeltaChange(
            definition,
            Optional.empty(),
            Map.of(),
            Map.of(),
            new Commit.History(false, Optional.empty(), Optional.empty(), Map.of()));

    assertThatThrownBy(
            () -> target.commit(snapshot, Optional.of(staged), latest -> Optional.of(append)))
        .hasMessageContaining("its files were deleted while the write ran");
    assertThat(target.latest().version()).isZero();
  }

  @Test
  void aWriteThatCommitsAfterItWasTakenForDeadKeepsItsFiles() throws IOException {
    table.write().append(rows(1));
    table.write().append(rows(2));
    table.write().overwrite(rows(3)); // A stream still needs the file that this removes.
    List<String> commits = List.of("0".repeat(19) + "1.json", "0".repeat(19) + "2.json");
    Path log = table.folder().resolve("_delta_log");
    for (String commit : commits) {
      Files.move(log.resolve(commit), lake.resolve(commit));
    }
    DeltaTarget target =
        new DeltaTarget(session(), TargetSpec.at(table.path(), Format.DELTA, Map.of()));
    Vacuum vacuum = new Vacuum(target, target.latest());
    Instant later = Instant.now().plus(WEEK);

    UnusedFiles found = vacuum.find(later, later, List::of).abandoned();
    for (String commit : commits) {
      Files.move(lake.resolve(commit), log.resolve(commit));
    }

    assertThat(found.files()).isEqualTo(2);
    assertThat(vacuum.stillUnused(found)).isEqualTo(UnusedFiles.NONE);
  }

  @Test
  void aFolderKeepsTheStagedFilesOfItsRecordedCommit() throws IOException {
    table.write("format", "csv").append(rows(1));
    Path journal = table.folder().resolve("_sluice");
    String recorded =
        new ObjectMapper()
            .readTree(journal.resolve("0".repeat(20)).toFile())
            .get("staging")
            .asText();
    Path landed = leave(journal.resolve(recorded).resolve("part.csv"), 30);
    Path running = leave(journal.resolve("staging-" + UUID.randomUUID()).resolve("part.csv"), 1);
    Path dead = leave(journal.resolve("staging-" + UUID.randomUUID()).resolve("part.csv"), 8);

    MaintenanceResult result =
        run(TargetSpec.at(table.path(), Format.CSV, Map.of()), Instant.now(), false);

    assertThat(result.abandoned()).isOne();
    assertThat(result.notes()).singleElement().asString().contains("the next write completes");
    assertThat(List.of(landed, running)).allMatch(Files::exists);
    assertThat(dead.getParent()).doesNotExist();
  }

  @Test
  @Tag("quick")
  void vacuumWaitsForTheRetentionAndForEachKindOfStream() {
    table.write().append(rows(1));
    table.write().append(rows(2));
    maintain(table, Duration.ZERO); // Version 2.
    String id = snapshot(table).tableId();
    Duration later = WEEK.plusDays(1);

    assertThat(maintain(table, WEEK.minusDays(1)).vacuumed()).isZero();
    streams =
        List.of(
            new StreamPosition("a", id, 1, true),
            new StreamPosition("b", id, 1, false),
            new StreamPosition("c", id, 2, false));
    assertThat(maintain(table, later).notes())
        .containsExactly(
            "not vacuumed: 2 files that a has yet to read",
            "not vacuumed: 1 file that b has yet to read");
    assertThat(table.dataFiles()).hasSize(3);
    streams = streams.subList(2, 3);
    assertThat(maintainAsForetold(Instant.now().plus(later)).vacuumed()).isEqualTo(2);
    assertThat(table.ids()).containsExactly(1, 2);
  }

  @Test
  void pruningForgetsOnlyTheOldKeysOfTheGivenWriters() {
    TestWrite east = merge("east");
    TestWrite west = merge("west");
    east.append(values("id, seq, op", "(1, 5, 'D'), (2, 5, 'D')"));
    west.append(values("id, seq, op", "(1, 5, 'D')"));
    Instant between = Instant.now();
    east.append(values("id, seq, op", "(2, 6, 'D')"));
    Map<String, String> options = new HashMap<>(east.options());
    options.put("path", table.path());
    sinks =
        List.of(
            WriteParser.parse(options, WriteContext.batch(Mode.APPEND), TableDirectory.NONE)
                .first());

    assertThat(maintain(table, WEEK.multipliedBy(9)).prunedKeys()).isZero();
    stateAge = Optional.of(WEEK);
    MaintenanceResult result = maintainAsForetold(between.plus(WEEK));
    stateAge = Optional.empty();
    assertThat(maintain(table, WEEK.multipliedBy(9)).vacuumed())
        .as("the superseded state")
        .isPositive();

    assertThat(result.prunedKeys()).isOne();
    assertThat(result.notes()).singleElement().asString().contains("writer 'west'");
    for (TestWrite writer : List.of(east, west)) {
      writer.append(
          values("id, seq, op", writer == east ? "(1, 1, 'U'), (2, 1, 'U')" : "(1, 1, 'U')"));
    }
    assertThat(table.rows()).containsExactly("east 1");
  }

  @Test
  void maintenanceOrAnyMergeFlagsTheStateOfTheFirstRelease() {
    merge("east").append(values("id, seq, op", "(1, 5, 'U')"));
    merge("west").append(values("id, seq, op", "(1, 5, 'U')"));
    List<String> flags =
        table.properties().keySet().stream()
            .filter(key -> key.startsWith("sluice.has_merge_state"))
            .toList();
    assertThat(flags).hasSize(2).map(table.properties()::get).containsOnly("true");
    table.sql("ALTER TABLE $t UNSET TBLPROPERTIES ('%s')".formatted(String.join("', '", flags)));

    merge("east").append(values("id, seq, op", "(1, 5, 'U')"));
    assertThat(flags).map(table.properties()::get).containsExactlyInAnyOrder("true", null);
    maintain(table, WEEK);

    assertThat(flags).map(table.properties()::get).containsOnly("true");
  }

  @Test
  void maintenanceLetsEditedRowsOutlastTheLog() throws IOException {
    merge("east")
        .with("delta.columnMapping.mode", "name")
        .append(values("id, size, seq, op", "(1, 1, 5, 'U'), (2, 2, 5, 'D')"));
    merge("west").append(values("id, size, seq, op", "(1, 1, 5, 'U')"));
    table.sql("UPDATE $t SET size = 9");
    table.sql("ALTER TABLE $t RENAME COLUMN size TO area");
    table.sql("OPTIMIZE $t");

    maintain(table, Duration.ZERO);
    long commits = table.commits();
    maintain(table, Duration.ZERO);
    assertThat(table.commits()).isEqualTo(commits);
    Merges.expireLog(table);
    merge("east").append(values("id, area, seq, op", "(2, 2, 1, 'U')"));

    assertThat(table.rows()).containsExactly("east 1 9", "west 1 9");
  }

  @Test
  void maintenancePassesOverAStateWhoseKeyIsGone() {
    merge("east")
        .with("delta.columnMapping.mode", "name")
        .append(values("id, size, seq, op", "(1, 1, 5, 'U')"));
    table.sql("ALTER TABLE $t DROP COLUMN id");

    assertThat(maintain(table, Duration.ZERO).notes())
        .contains("not renewed: CDC state whose column id has been dropped");
  }

  private TestWrite merge(String writer) {
    return table
        .writer(writer)
        .with(
            "merge_cdc_options.primary_keys",
            "id",
            "merge_cdc_options.order_by",
            "seq",
            "merge_cdc_options.delete_where",
            "op = 'D'",
            "merge_cdc_options.exclude_columns",
            "seq, op");
  }
}
