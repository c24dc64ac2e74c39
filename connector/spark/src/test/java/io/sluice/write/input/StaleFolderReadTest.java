package io.sluice.write.input;

import static io.sluice.testing.TestSpark.session;
import static io.sluice.testing.TestSpark.values;
import static io.sluice.write.input.StaleReadTest.assertConflict;
import static org.assertj.core.api.Assertions.assertThat;

import io.sluice.error.ErrorCode;
import io.sluice.testing.Rival;
import io.sluice.testing.TableTest;
import io.sluice.testing.TestTable;
import io.sluice.testing.TestWrite;
import java.nio.file.Path;
import java.util.Map;
import java.util.function.Supplier;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Writes whose input reads their own folder of plain files, while another writer changes it. */
@Tag("slow")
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

  @ParameterizedTest
  @ValueSource(strings = {"append", "dynamic", "several"})
  void aGlobOfPartitionsConflictsWithANewOneThatItWouldRead(String kind) {
    TestTable folder = TestTable.local(lake.resolve("files"));
    TestWrite write = folder.write("format", "parquet").partitionBy("p");
    write.append(values("id, p", "(1, 'a'), (2, 'b')"));
    String[] globs =
        kind.equals("several")
            ? new String[] {folder.path() + "/p=a*", folder.path() + "/p=[b-z]"}
            : new String[] {folder.path() + "/p=*"};
    Dataset<Row> loaded =
        Rival.in(
            session().read().option("basePath", folder.path()).parquet(globs).where("p < 'x'"));
    Runnable copy =
        kind.equals("dynamic")
            ? () -> write.with("partitionOverwriteMode", "dynamic").overwrite(loaded)
            : kind.equals("several") ? () -> write.overwrite(loaded) : () -> write.append(loaded);

    Rival.during(copy, () -> write.append(values("id, p", "(3, 'x')")));
    assertConflict(() -> Rival.during(copy, () -> write.append(values("id, p", "(4, 'c')"))));

    assertThat(session().read().parquet(folder.path()).count())
        .isEqualTo(Map.of("append", 6, "dynamic", 4, "several", 3).get(kind).longValue());
  }

  @ParameterizedTest
  @ValueSource(strings = {"dynamic", "static"})
  void severalGlobsThatMissedAFileMustBeLoadedAgain(String mode) {
    TestTable folder = TestTable.local(lake.resolve("files"));
    TestWrite write = folder.write("format", "parquet").partitionBy("p");
    TestWrite replace = write.with("partitionOverwriteMode", mode);
    write.append(values("id, p", "(1, 'a'), (2, 'b')"));
    Dataset<Row> loaded = partitionsAAndB(folder, "/*.parquet");
    write.append(values("id, p", "(3, 'a')"));

    folder.refusesAtOnce(
        ErrorCode.READ_CONFLICT, () -> replace.overwrite(loaded), "Load the input again");

    Dataset<Row> again = Rival.in(partitionsAAndB(folder, "/*.parquet"));
    assertConflict(
        () ->
            Rival.during(
                () -> replace.overwrite(again), () -> write.append(values("id, p", "(4, 'b')"))));
    replace.overwrite(partitionsAAndB(folder, "/*.parquet"));
    assertThat(TestTable.text(session().read().parquet(folder.path())))
        .containsExactly("1 a", "2 b", "3 a", "4 b");
  }

  @ParameterizedTest
  @ValueSource(strings = {"", "/*.parquet"})
  void aWriterOfItsOwnPartitionsIgnoresOthers(String files) {
    TestTable folder = TestTable.local(lake.resolve("files"));
    TestWrite write = folder.write("format", "parquet").partitionBy("p");
    TestWrite replace = write.with("partitionOverwriteMode", "dynamic");
    write.append(values("id, p", "(1, 'a'), (2, 'b'), (3, 'c')"));
    Dataset<Row> own = Rival.in(partitionsAAndB(folder, files));

    Rival.during(
        () -> replace.overwrite(own), () -> write.append(values("id, p", "(4, 'c'), (5, 'd')")));

    assertThat(TestTable.text(session().read().parquet(folder.path())))
        .containsExactly("1 a", "2 b", "3 c", "4 c", "5 d");
  }

  private static Dataset<Row> partitionsAAndB(TestTable folder, String files) {
    return session()
        .read()
        .option("basePath", folder.path())
        .parquet(folder.path() + "/p=a" + files, folder.path() + "/p=b" + files);
  }

  @Test
  void aGlobThatMissedAPartitionBeforeTheWriteBeganMustBeLoadedAgain() {
    TestTable folder = TestTable.local(lake.resolve("files"));
    TestWrite write = folder.write("format", "parquet").partitionBy("p");
    write.append(values("id, p", "(1, 'a')"));
    Dataset<Row> loaded =
        session().read().option("basePath", folder.path()).parquet(folder.path() + "/p=*");
    write.append(values("id, p", "(2, 'b')"));

    folder.refusesAtOnce(
        ErrorCode.READ_CONFLICT, () -> write.overwrite(loaded), "Load the input again");
  }

  @ParameterizedTest
  @CsvSource({"p=1, '', false", "one, '', true", "one, /*, false"})
  void aFolderThatIsReadThroughItsParentConflictsButNotItsNeighbours(
      String name, String glob, boolean recursive) {
    Path parent = lake.resolve("all");
    TestTable folder = TestTable.local(parent.resolve(name));
    TestWrite write = folder.write("format", "parquet");
    TestWrite neighbour = TestTable.local(parent.resolve(name + "0")).write("format", "parquet");
    neighbour.append(1);
    Supplier<Dataset<Row>> all =
        () ->
            Rival.in(
                session()
                    .read()
                    .option("recursiveFileLookup", recursive)
                    .parquet(parent + glob)
                    .select("id"));

    assertConflict(() -> Rival.during(() -> write.append(all.get()), () -> write.append(2)));
    assertConflict(() -> Rival.during(() -> write.overwrite(all.get()), () -> write.append(3)));
    Rival.during(() -> write.overwrite(all.get()), () -> neighbour.append(4));

    assertThat(TestTable.text(session().read().parquet(folder.path())))
        .containsExactly("1", "2", "3");
  }

  @Test
  void aFolderBelowTheInputThatSparkPassesOverIsNotRead() {
    TestTable input = TestTable.local(lake.resolve("in"));
    input.write("format", "parquet").append(1);
    Dataset<Row> loaded =
        Rival.in(session().read().parquet(input.path()).selectExpr("id", "'a' AS p"));
    TestTable folder = TestTable.local(lake.resolve("in/out"));
    TestWrite write = folder.write("format", "parquet").partitionBy("p");

    Rival.during(() -> write.append(loaded), () -> write.append(values("id, p", "(2, 'b')")));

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
