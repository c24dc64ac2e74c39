package io.sluice.format.delta.logstore;

import static io.sluice.testing.TestSpark.session;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.delta.storage.S3SingleDriverLogStore;
import io.sluice.filesystem.LocalDisk;
import io.sluice.testing.TestTable;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.IntStream;
import org.apache.commons.io.function.IOBiConsumer;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileSystem;
import org.apache.spark.SparkConf;
import org.apache.spark.sql.delta.DeltaLog;
import org.apache.spark.sql.delta.storage.DelegatingLogStore;
import org.apache.spark.sql.delta.storage.LogStore$;
import org.apache.spark.sql.delta.storage.LogStoreAdaptor;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class LogStoresTest {
  private static final int RIVALS = 4;

  private final Configuration settings = new Configuration();
  @TempDir private Path folder;

  @BeforeEach
  void startNoProcesses() {
    LocalDisk.useIn(settings);
  }

  @Test
  void plainDeltaCommitsThroughSluicesStores() {
    DelegatingLogStore stores =
        (DelegatingLogStore) DeltaLog.forTable(session(), folder.toString()).store();

    assertThat(storeOf(stores, "file:/t")).isInstanceOf(HardLinkLogStore.class);
    assertThat(storeOf(stores, "s3a://bucket/t")).isInstanceOf(ConditionalS3LogStore.class);
    assertThat(storeOf(stores, "s3://bucket/t")).isInstanceOf(ConditionalS3LogStore.class);
  }

  /** With spark.pipeline.auto_register=false, nothing has set them when the session starts. */
  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void theFirstWriteOrReadSetsThemAlsoForALogThatDeltaHasCached(boolean writes) {
    TestTable table = TestTable.local(folder.resolve("orders"));
    table.write().append(1);
    SparkConf application = session().sparkContext().conf();
    try {
      List.of("file", "s3a").forEach(scheme -> application.remove(DefaultLogStores.keyFor(scheme)));
      DeltaLog.clearCache();
      assertThat(storeOf(storesOf(table), "s3a://bucket/t"))
          .isInstanceOf(S3SingleDriverLogStore.class);

      if (writes) {
        table.write().append(2);
      } else {
        session().read().format("pipeline").load(table.path());
      }

      assertThat(storeOf(storesOf(table), "file:/t")).isInstanceOf(HardLinkLogStore.class);
      assertThat(storeOf(storesOf(table), "s3a://bucket/t"))
          .isInstanceOf(ConditionalS3LogStore.class);
    } finally {
      DefaultLogStores.install(application);
    }
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "spark.delta.logStore.class",
        "delta.logStore.class",
        "spark.delta.logStore.s3a.impl",
        "delta.logStore.s3a.impl"
      })
  void aStoreThatTheUserNamedWins(String key) {
    SparkConf named = new SparkConf(false).set(key, "com.example.Store");

    DefaultLogStores.install(named);

    LogStore$.MODULE$.checkLogStoreConfConflicts(named);
    LogStore$.MODULE$.verifyLogStoreConfs(named);
    assertThat(named.get("spark.delta.logStore.s3a.impl", "com.example.Store"))
        .isEqualTo("com.example.Store");
    assertThat(named.contains("spark.delta.logStore.file.impl")).isEqualTo(key.endsWith("impl"));
  }

  @Test
  void ofRivalsThatShareNoLockOneGetsEachVersion() throws Exception {
    race((file, line) -> write(file, line, false));
  }

  @Test
  void alsoOnADiskWithoutHardLinks(@TempDir Path drafts) throws Exception {
    race(
        (file, line) ->
            HardLinkLogStore.renameUnderLock(
                Files.writeString(drafts.resolve(line), line + "\n"), file));
  }

  @Test
  void aFileIsNotHeldToTheChecksumOfTheOneBefore() throws IOException {
    org.apache.hadoop.fs.Path file = new org.apache.hadoop.fs.Path(folder.resolve("state").toUri());
    FileSystem checked = file.getFileSystem(settings);
    try (var stream = checked.create(file)) {
      stream.writeBytes("old\n");
    }

    write(folder.resolve("state"), "new", true);

    try (var stream = checked.open(file)) {
      assertThat(stream).hasContent("new");
    }
  }

  @Test
  void aLogThatWasDroppedIsNotMadeAgain() {
    assertThatThrownBy(() -> write(folder.resolve("_delta_log/7.json"), "late", false))
        .isInstanceOf(FileNotFoundException.class);
    assertThat(folder).isEmptyDirectory();
  }

  private void race(IOBiConsumer<Path, String> create) throws Exception {
    ExecutorService threads = Executors.newFixedThreadPool(RIVALS);
    CyclicBarrier start = new CyclicBarrier(RIVALS);
    try {
      for (int version = 0; version < 100; version++) {
        Path file = folder.resolve(version + ".json");
        List<Callable<String>> rivals =
            IntStream.range(0, RIVALS)
                .<Callable<String>>mapToObj(
                    rival ->
                        () -> {
                          start.await();
                          try {
                            create.accept(file, "rival" + rival);
                            return "rival" + rival;
                          } catch (FileAlreadyExistsException lost) {
                            return "";
                          }
                        })
                .toList();
        List<String> outcomes = new ArrayList<>();
        for (Future<String> outcome : threads.invokeAll(rivals)) {
          outcomes.add(outcome.get());
        }
        outcomes.removeIf(String::isEmpty);
        assertThat(outcomes).isEqualTo(Files.readAllLines(file));
      }
    } finally {
      threads.shutdownNow();
    }
    assertThat(folder.toFile().list()).hasSize(100);
  }

  private void write(Path file, String line, boolean overwrite) throws IOException {
    new HardLinkLogStore(settings)
        .write(
            new org.apache.hadoop.fs.Path(file.toUri()),
            List.of(line).iterator(),
            overwrite,
            settings);
  }

  private static DelegatingLogStore storesOf(TestTable table) {
    return (DelegatingLogStore) DeltaLog.forTable(session(), table.path()).store();
  }

  private static Object storeOf(DelegatingLogStore stores, String path) {
    return ((LogStoreAdaptor) stores.getDelegate(new org.apache.hadoop.fs.Path(path)))
        .logStoreImpl();
  }
}
