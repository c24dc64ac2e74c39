package io.sluice.faults;

import static io.sluice.faults.FaultyFileSystem.SESSION;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.sluice.storage.Storage;
import io.sluice.testing.TestTable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.commons.io.FileUtils;
import org.apache.commons.io.function.IOConsumer;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.delta.DeltaLog;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The process dies at each call that changes a file, in turn. */
@Tag("slow")
class CutShortTest {
  @TempDir private Path folder;

  @ParameterizedTest
  @ValueSource(strings = {"", "remote:"})
  void aDroppingResetLeavesTheTableOrNothing(String scheme) throws IOException {
    Path prepared = folder.resolve("prepared");
    TestTable original = TestTable.local(prepared.resolve("orders"));
    // Plain Delta's files have no mark that tells them from a stranger's.
    row(1).write().format("delta").save(original.path());
    original.write("expect_or_quarantine.pos", "id > 0").append(row(2).union(row(-2)));
    Set<Boolean> survived = new HashSet<>();

    atEachCrash(
        prepared,
        lake -> reset(scheme, lake),
        lake -> {
          TestTable table = new TestTable(scheme, lake.resolve("orders"), Map.of());
          DeltaLog.clearCache();
          boolean exists = Files.exists(table.folder().resolve("_delta_log"));
          if (survived.add(exists) && !exists) {
            checkTakesANewTable(scheme, lake);
          }
          if (exists) {
            assertThat(table.commits()).isEqualTo(2);
            assertThat(table.dataFiles()).isEqualTo(original.dataFiles());
          }
          reset(scheme, lake);
          assertThat(FileUtils.listFiles(lake.toFile(), null, true)).isEmpty();
        });

    assertThat(survived).containsExactlyInAnyOrder(true, false);
  }

  @ParameterizedTest
  @ValueSource(strings = {"", "remote:"})
  @Tag("quick")
  void aStateFileIsTheOldOneOrTheNew(String scheme) throws IOException {
    Path prepared = Files.createDirectory(folder.resolve("prepared"));
    Files.writeString(prepared.resolve("state"), "the old state\n");
    Set<String> seen = new HashSet<>();

    atEachCrash(
        prepared,
        lake -> replace(scheme, lake, "the new state"),
        lake -> {
          seen.add(read(scheme, lake));
          replace(scheme, lake, "a later one");
          assertThat(read(scheme, lake)).isEqualTo("a later one");
        });

    assertThat(seen).containsExactlyInAnyOrder("the old state", "the new state");
  }

  private void atEachCrash(Path prepared, IOConsumer<Path> work, IOConsumer<Path> check)
      throws IOException {
    List<Call> calls;
    Path undisturbed = copyOf(prepared, "undisturbed");
    try (Disk disk = Disk.with(undisturbed, Fault.NONE)) {
      work.accept(undisturbed);
      calls = disk.calls().stream().filter(call -> call.verb().changesFiles()).toList();
    }
    check.accept(undisturbed);
    for (Call call : calls) {
      Path lake = copyOf(prepared, "trial" + calls.indexOf(call));
      try (Disk disk = Disk.with(lake, new Fault(Fault.Kind.CRASH, call::equals))) {
        catchThrowable(() -> work.accept(lake));
        assertThat(disk.struck()).contains(call);
      }
      try {
        check.accept(lake);
      } catch (AssertionError | RuntimeException failure) {
        throw new AssertionError("After a crash at " + call, failure);
      }
    }
  }

  private void checkTakesANewTable(String scheme, Path lake) throws IOException {
    TestTable table = new TestTable(scheme, copyOf(lake, "anew").resolve("orders"), Map.of());
    table.write().append(row(3));
    assertThat(table.ids()).containsExactly(3);
  }

  private Path copyOf(Path lake, String name) throws IOException {
    FileUtils.copyDirectory(lake.toFile(), folder.resolve(name).toFile());
    return folder.resolve(name);
  }

  private static void reset(String scheme, Path lake) {
    new TestTable(scheme, lake.resolve("orders"), Map.of())
        .write("refresh", "reset")
        .append(row(0));
  }

  private static void replace(String scheme, Path lake, String line) throws IOException {
    Storage file = new Storage(SESSION, scheme + lake.resolve("state"), Map.of());
    file.replace(file.root(), line);
  }

  private static String read(String scheme, Path lake) throws IOException {
    Storage file = new Storage(SESSION, scheme + lake.resolve("state"), Map.of());
    return file.readLine(file.root()).orElse("nothing");
  }

  private static Dataset<Row> row(int id) {
    return SESSION.sql("SELECT %d AS id".formatted(id));
  }
}
