package io.sluice.bridge;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.sluice.testing.TableTest;
import io.sluice.testing.TestSpark;
import io.sluice.testing.TestTable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.EnumSet;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Function;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.CreateFlag;
import org.apache.hadoop.fs.FileAlreadyExistsException;
import org.apache.hadoop.fs.FileContext;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.RawLocalFileSystem;
import org.junit.jupiter.api.Test;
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
