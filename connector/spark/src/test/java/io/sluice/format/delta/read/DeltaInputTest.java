package io.sluice.format.delta.read;

import static io.sluice.testing.TestSpark.ids;
import static io.sluice.testing.TestSpark.jobsOf;
import static org.assertj.core.api.Assertions.assertThat;

import io.sluice.testing.TableTest;
import io.sluice.testing.TestTable;
import java.io.IOException;
import java.nio.file.Files;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** A Delta table as the input of a write. */
@Tag("slow")
class DeltaInputTest extends TableTest {
  private TestTable source;

  @BeforeEach
  void nameSource() {
    source = TestTable.local(lake.resolve("a source%20"));
  }

  @Test
  void rowsThatADeletionVectorRemovesStayAway() {
    source
        .write("metadata.properties.delta.enableDeletionVectors", "true")
        .append(ids(1, 2, 3).coalesce(1));
    source.sql("DELETE FROM $t WHERE id = 2");

    table.write().append(source.read());
    table.write().append(source.sql("SELECT 10 * (SELECT CAST(sum(id) AS INT) FROM $t) AS id"));
    assertThat(table.ids()).containsExactly(1, 3, 40);
  }

  @Test
  void aSmallTableNeedsNoJobToListItsFiles() {
    source.write().append(1, 2);
    source.write().overwrite(3, 4);
    Dataset<Row> rows = source.read().where("id > 3");
    source.write().append(5);

    assertThat(jobsOf(() -> table.write().append(rows))).isEqualTo(1);
    assertThat(table.ids()).containsExactly(4, 5);
  }

  @Test
  void itsVersionAndItsMappedColumnsCount() {
    source.write("metadata.properties.delta.columnMapping.mode", "name").append(1);
    source.write().append(2);
    source.sql("ALTER TABLE $t RENAME COLUMN id TO number");

    table.write().append(source.read().selectExpr("10 * number AS id"));
    table.write().append(source.sql("SELECT id FROM $t VERSION AS OF 0"));
    assertThat(table.ids()).containsExactly(1, 10, 20);
  }

  @Test
  void aPartitionedTableIsPruned() throws IOException {
    source.write().partitionBy("id").append(ids(1, 2).selectExpr("id", "id AS copy"));
    Files.delete(source.folder().resolve(source.dataFiles().get(0)));

    table.write().append(source.read().where("id = 2"));
    assertThat(table.rows()).containsExactly("2 2");
  }

  @Test
  void aCachedFrameIsNotReadAgain() throws IOException {
    source.write().append(1);
    Dataset<Row> rows = source.read().cache();
    try {
      assertThat(rows.collectAsList()).hasSize(1);
      Files.delete(source.folder().resolve(source.dataFiles().get(0)));
      table.write().append(rows);
    } finally {
      rows.unpersist();
    }
    assertThat(table.ids()).containsExactly(1);
  }
}
