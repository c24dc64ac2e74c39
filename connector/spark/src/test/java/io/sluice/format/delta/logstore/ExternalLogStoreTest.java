package io.sluice.format.delta.logstore;

import static io.sluice.testing.TestSpark.session;
import static org.assertj.core.api.Assertions.assertThat;

import io.delta.storage.LocalLogStore;
import io.sluice.testing.TableTest;
import io.sluice.testing.TestTable;
import java.io.IOException;
import java.util.Iterator;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;
import org.apache.spark.SparkConf;
import org.junit.jupiter.api.Test;

/** Sluice beside a log store of the kind of Delta's for DynamoDB, which itself needs AWS. */
public class ExternalLogStoreTest extends TableTest {
  private static final String SETTING = "spark.delta.logStore.remote.impl";

  /** Like Delta's class of this name, it takes every new file for a part of a table's log. */
  public abstract static class BaseExternalLogStore extends LocalLogStore {
    BaseExternalLogStore(Configuration configuration) {
      super(configuration);
    }

    @Override
    public void write(
        Path path, Iterator<String> actions, Boolean overwrite, Configuration configuration)
        throws IOException {
      if (!overwrite) {
        path.getFileSystem(configuration)
            .mkdirs(new Path(path.getParent().getParent(), "_delta_log/.tmp"));
      }
      super.write(path, actions, overwrite, configuration);
    }
  }

  /** What a user names. */
  public static final class Store extends BaseExternalLogStore {
    public Store(Configuration configuration) {
      super(configuration);
    }
  }

  /** The same where files are uploaded whole. */
  public static final class StoreForS3 extends BaseExternalLogStore {
    public StoreForS3(Configuration configuration) {
      super(configuration);
    }

    @Override
    public Boolean isPartialWriteVisible(Path path, Configuration configuration) {
      return false;
    }
  }

  @Test
  void itCommitsTablesButDoesNotTurnAFolderOfFilesIntoOne() {
    TestTable delta = TestTable.remote(lake.resolve("delta"));
    TestTable files = TestTable.remote(lake.resolve("files"));
    SparkConf settings = session().sparkContext().conf();
    String before = settings.get(SETTING);
    settings.set(SETTING, Store.class.getName());
    try {
      delta.write().append(1);
      files.write("format", "parquet").append(1);
      files.write("format", "parquet").append(2);
    } finally {
      settings.set(SETTING, before);
    }

    assertThat(delta.entries()).contains("_delta_log/.tmp");
    assertThat(files.entries()).doesNotContain("_delta_log");
    assertThat(TestTable.text(session().read().parquet(files.path()))).containsExactly("1", "2");
  }
}
