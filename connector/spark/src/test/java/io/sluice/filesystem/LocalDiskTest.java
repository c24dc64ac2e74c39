package io.sluice.filesystem;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.delta.storage.HDFSLogStore;
import io.delta.storage.LogStore;
import io.sluice.storage.Storage;
import io.sluice.testing.TableTest;
import io.sluice.testing.TestSpark;
import io.sluice.testing.TestTable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardWatchEventKinds;
import java.nio.file.WatchKey;
import java.nio.file.WatchService;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import org.apache.commons.io.function.IORunnable;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.CreateFlag;
import org.apache.hadoop.fs.FileAlreadyExistsException;
import org.apache.hadoop.fs.FileContext;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.RawLocalFileSystem;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class LocalDiskTest extends TableTest {
  @ParameterizedTest
  @ValueSource(strings = {"022", "077", "002"})
  void filesGetTheNamesAndPermissionsThatHadoopGivesThem(String umask) throws IOException {
    Configuration plain = new Configuration();
    plain.set("fs.permissions.umask-mode", umask);
    plain.setBoolean("fs.file.impl.disable.cache", true);
    Configuration quick = new Configuration(plain);
    LocalDisk.useIn(quick);

    assertThat(FileSystem.getLocal(quick)).isInstanceOf(LocalDisk.class);
    assertThat(filled("quick", quick))
        .containsKey("a b/.renamed.crc")
        .isEqualTo(filled("plain", plain));
  }

  @Test
  void aFileSystemThatTheUserChoseStays() throws IOException {
    Map<String, String> own =
        Map.of(
            "fs.file.impl",
            RawLocalFileSystem.class.getName(),
            "fs.file.impl.disable.cache",
            "true");
    assertThat(new Storage(TestSpark.session(), table.path(), own).files())
        .isExactlyInstanceOf(RawLocalFileSystem.class);
  }

  @Test
  void theRestOfTheApplicationKeepsHadoops() throws IOException {
    table.write().append(1);
    assertThat(FileSystem.getLocal(TestSpark.session().sparkContext().hadoopConfiguration()))
        .isNotInstanceOf(LocalDisk.class);
  }

  @Test
  @EnabledOnOs(OS.LINUX) // Other systems do not report each change in order.
  void aReplacedFileIsNeverMissingOrBesideItsOldChecksum() throws Exception {
    Storage storage = new Storage(TestSpark.session(), lake.resolve("state").toString(), Map.of());
    // It renames through Hadoop's FileContext, as Spark's checkpoints do.
    LogStore renaming = new HDFSLogStore(storage.configuration());
    renaming.write(storage.root(), List.of("old").iterator(), true, storage.configuration());

    assertThat(
            changesUntil(
                "ENTRY_CREATE .state.crc",
                () ->
                    renaming.write(
                        storage.root(), List.of("new").iterator(), true, storage.configuration())))
        .containsExactly(
            "ENTRY_DELETE .state.crc", "ENTRY_CREATE state", "ENTRY_CREATE .state.crc");
    assertThat(storage.readLine(storage.root())).contains("new");

    assertThat(changesUntil("ENTRY_CREATE state", () -> storage.replace(storage.root(), "newer")))
        .containsExactly("ENTRY_DELETE .state.crc", "ENTRY_CREATE state");
    assertThat(storage.readLine(storage.root())).contains("newer");
  }

  private List<String> changesUntil(String last, IORunnable step) throws Exception {
    List<String> changes = new ArrayList<>();
    try (WatchService watcher = lake.getFileSystem().newWatchService()) {
      lake.register(
          watcher, StandardWatchEventKinds.ENTRY_CREATE, StandardWatchEventKinds.ENTRY_DELETE);
      step.run();
      while (!changes.contains(last)) {
        WatchKey key = watcher.poll(1, TimeUnit.MINUTES);
        assertThat(key).as("%s after %s", last, changes).isNotNull();
        key.pollEvents().forEach(event -> changes.add(event.kind() + " " + event.context()));
        key.reset();
      }
    }
    return changes.stream().filter(change -> !change.contains(".tmp")).toList();
  }

  private Map<String, Object> filled(String name, Configuration configuration) throws IOException {
    Path root = Files.createDirectory(lake.resolve(name));
    Files.setAttribute(root, "unix:mode", 02775);
    Function<String, org.apache.hadoop.fs.Path> at =
        file -> new org.apache.hadoop.fs.Path(root + "/a b/" + file);
    FileSystem.getLocal(configuration).create(at.apply("data")).close();
    FileContext context = FileContext.getFileContext(configuration);
    context.create(at.apply("draft"), EnumSet.of(CreateFlag.CREATE)).close();
    assertThatThrownBy(() -> context.rename(at.apply("draft"), at.apply("data")))
        .isInstanceOf(FileAlreadyExistsException.class);
    context.rename(at.apply("draft"), at.apply("renamed"));

    Map<String, Object> modes = new TreeMap<>();
    for (String entry : TestTable.local(root).entries()) {
      modes.put(entry, Files.getAttribute(root.resolve(entry), "unix:mode"));
    }
    return modes;
  }
}
