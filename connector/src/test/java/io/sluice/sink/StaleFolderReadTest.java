package io.sluice.sink;

import static io.sluice.sink.StaleReadTest.assertConflict;
import static io.sluice.testing.TestSpark.session;
import static io.sluice.testing.TestSpark.values;
import static org.assertj.core.api.Assertions.assertThat;

import io.sluice.testing.Rival;
import io.sluice.testing.TableTest;
import io.sluice.testing.TestTable;
import io.sluice.testing.TestWrite;
import java.util.Map;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Writes whose input reads their own folder of plain files, while another writer changes it. */
class StaleFolderReadTest extends TableTest {
  @Test
  void aFolderIsListedAgainAndConflictsByPartition() {
    TestTable folder =
        TestTable.local(lake.resolve("files")).withDefaults(Map.of("format", "parquet"));
    TestWrite write = folder.write().partitionBy("p");
    write.append(values("id, p", "(1, 'a')"));
    Dataset<Row> loaded = session().read().parquet(folder.path());
    write.append(values("id, p", "(2, 'a')"));
    write.overwrite(loaded);

    assertConflict(
        () ->
            Rival.during(
                () -> write.overwrite(Rival.in(loaded)),
                () -> write.append(values("id, p", "(3, 'b')"))));
    Rival.during(
        () ->
            write
                .with("partitionOverwriteMode", "dynamic")
                .overwrite(Rival.in(loaded.where("p = 'a'"))),
        () -> write.append(values("id, p", "(4, 'b')")));

    assertThat(TestTable.text(session().read().parquet(folder.path())))
        .containsExactly("1 a", "2 a", "3 b", "4 b");
  }

  @ParameterizedTest
  @ValueSource(strings = {"/*/*.parquet", "/p=*"})
  void aFolderThatIsReadThroughAGlobConflictsWithANewMatch(String glob) {
    TestTable folder =
        TestTable.local(lake.resolve("files")).withDefaults(Map.of("format", "parquet"));
    TestWrite write = folder.write().partitionBy("p");
    write.append(values("id, p", "(1, 'a')"));
    Dataset<Row> loaded =
        session().read().option("basePath", folder.path()).parquet(folder.path() + glob);

    assertConflict(
        () ->
            Rival.during(
                () -> write.overwrite(Rival.in(loaded)),
                () -> write.append(values("id, p", "(2, 'b')"))));

    assertThat(TestTable.text(session().read().parquet(folder.path())))
        .containsExactly("1 a", "2 b");
  }

  @Test
  void aCachedFolderThatMissedAFileIsReadAgain() {
    TestTable folder = TestTable.local(lake.resolve("files"));
    folder.write("format", "parquet").append(1);
    Dataset<Row> cached = session().read().parquet(folder.path()).cache();
    try {
      assertThat(cached.count()).isOne();
      TestTable.remote(folder.folder()).write("format", "parquet").append(2);
      folder.write("format", "parquet").overwrite(cached);
    } finally {
      cached.unpersist();
    }
    assertThat(TestTable.text(session().read().parquet(folder.path()))).containsExactly("1", "2");
  }
}
