package io.sluice.format.delta.table;

import static io.sluice.testing.TestSpark.session;
import static org.assertj.core.api.Assertions.assertThat;

import io.delta.storage.LocalLogStore;
import io.delta.tables.DeltaTable;
import io.sluice.error.ErrorCode;
import io.sluice.testing.TestTable;
import io.sluice.testing.TestWrite;
import java.io.File;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import org.apache.commons.io.FileUtils;
import org.apache.commons.io.function.IORunnable;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.RawLocalFileSystem;
import org.apache.hadoop.fs.permission.FsPermission;
import org.apache.spark.sql.delta.DeltaLog;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A dropping reset on a store that deletes one object at a time, cut short before each delete. */
@Tag("slow")
public class ObjectStoreDropTest {
  private static final String STORE = "spark.delta.logStore.bucket.impl";
  private static volatile IORunnable beforeDelete = () -> {};

  @TempDir private Path lake;

  /** The local disk, on which a folder is deleted file by file. */
  public static final class Bucket extends RawLocalFileSystem {
    @Override
    public URI getUri() {
      return URI.create("bucket:///");
    }

    @Override
    public String getScheme() {
      return "bucket";
    }

    @Override
    public void setPermission(org.apache.hadoop.fs.Path path, FsPermission permission) {}

    @Override
    public boolean delete(org.apache.hadoop.fs.Path path, boolean recursive) throws IOException {
      synchronized (Bucket.class) {
        if (pathToFile(path).isFile()) {
          beforeDelete.run();
        } else if (recursive && exists(path)) {
          for (FileStatus entry : listStatus(path)) {
            delete(entry.getPath(), true);
          }
        }
        return super.delete(path, recursive);
      }
    }
  }

  /** It says that files are uploaded whole, as S3's does. */
  public static final class Uploads extends LocalLogStore {
    public Uploads(Configuration configuration) {
      super(configuration);
    }

    @Override
    public Boolean isPartialWriteVisible(org.apache.hadoop.fs.Path path, Configuration settings) {
      return false;
    }
  }

  @BeforeEach
  void addTheStore() {
    session().sparkContext().hadoopConfiguration().set("fs.bucket.impl", Bucket.class.getName());
    session().sparkContext().conf().set(STORE, Uploads.class.getName());
  }

  @AfterEach
  void removeTheStore() {
    session().sparkContext().conf().remove(STORE);
  }

  @Test
  void everyCutLeavesTheWholeTableAnEmptyOneOrNone() throws IOException {
    checkCuts(2, 1, Map.of());
  }

  @Test
  void alsoWithAnOlderCheckpointAndTimesInCommits() throws IOException {
    checkCuts(
        4, 2, Map.of("delta.checkpointInterval", "2", "delta.enableInCommitTimestamps", "true"));
  }

  @Test
  void alsoAfterManyCommitsWithoutACheckpoint() throws IOException {
    checkCuts(105, 60, Map.of("delta.checkpointInterval", "1000"));
  }

  /** As after a bulk delete that fails in part, or a cut in a log that is too long to unwind. */
  @ParameterizedTest
  @ValueSource(strings = {"json", "checkpoint.parquet"})
  void theNextWriteOrResetDeletesALastCommitOrCheckpointThatIsLeftAlone(String left)
      throws IOException {
    TestTable table = tableAt(lake.resolve("orders"));
    IntStream.range(0, 3).forEach(table.write("delta.checkpointInterval", "2")::append);
    for (File file : table.folder().resolve("_delta_log").toFile().listFiles()) {
      if (!file.getName().endsWith("02." + left)) {
        FileUtils.forceDelete(file);
      }
    }
    DeltaLog.clearCache();
    table.refuses(ErrorCode.STORAGE_FAILED, () -> table.write().append(7));
    FileUtils.touch(table.folder().resolve("_sluice_dropped/_unfinished").toFile());
    TestTable written = tableAt(copy(table.folder(), "written"));

    written.write().append(7);
    reset(table);

    assertThat(written.ids()).containsExactly(7);
    assertThat(table.folder()).doesNotExist();
  }

  /** Checks each cut at which the log has one or two files, and of the others every n-th. */
  private void checkCuts(int commits, int every, Map<String, String> properties)
      throws IOException {
    TestTable table = tableAt(lake.resolve("orders"));
    TestWrite write = table.withDefaults(properties).write();
    List<Integer> all = IntStream.range(0, commits).boxed().toList();
    all.forEach(write::append);
    List<Path> cuts = new ArrayList<>();
    int[] deletes = {0};
    beforeDelete =
        () -> {
          String[] log = table.folder().resolve("_delta_log").toFile().list();
          if (deletes[0]++ % every == 0 || (log != null && log.length > 0 && log.length <= 2)) {
            cuts.add(copy(table.folder(), "cut" + cuts.size()));
          }
        };
    try {
      reset(table);
    } finally {
      beforeDelete = () -> {};
    }
    assertThat(table.folder()).doesNotExist();

    Set<String> seen = new HashSet<>();
    for (Path cut : cuts) {
      DeltaLog.clearCache();
      TestTable left = tableAt(cut);
      boolean exists = DeltaTable.isDeltaTable(session(), left.path());
      List<Integer> rows = new ArrayList<>(exists ? left.ids() : List.of());
      assertThat(rows).as("%s", left.entries()).isIn(all, List.of());
      seen.add(exists ? rows.size() + " rows" : "no table");

      TestTable written = tableAt(copy(cut, cut.getFileName() + "-written"));
      written.write().append(1000);
      rows.add(1000);
      assertThat(written.ids()).as("%s", left.entries()).isEqualTo(rows);
      reset(left);
      assertThat(cut).doesNotExist();
    }
    assertThat(seen).containsExactlyInAnyOrder(commits + " rows", "0 rows", "no table");
  }

  private Path copy(Path folder, String name) throws IOException {
    File copy = lake.resolve(name).toFile();
    FileUtils.copyDirectory(folder.toFile(), copy);
    return copy.toPath();
  }

  private static void reset(TestTable table) {
    table.write("refresh", "reset").append(0);
  }

  private static TestTable tableAt(Path folder) {
    return new TestTable("bucket:", folder, Map.of());
  }
}
