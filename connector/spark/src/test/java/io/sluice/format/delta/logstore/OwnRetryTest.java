package io.sluice.format.delta.logstore;

import static io.sluice.testing.TestSpark.session;
import static io.sluice.testing.TestSpark.values;
import static org.assertj.core.api.Assertions.assertThat;

import io.sluice.testing.ScriptedLogStore;
import io.sluice.testing.TableTest;
import io.sluice.testing.TestTable;
import io.sluice.testing.TestWrite;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Path;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A store repeats an upload whose answer it lost, and reports that the file is there already. */
@Tag("slow")
class OwnRetryTest extends TableTest {
  @Override
  protected TestTable tableAt(Path folder) {
    return TestTable.remote(folder);
  }

  @ParameterizedTest
  @CsvSource({
    "kernel, metadata.properties.team, a",
    "delta-spark, delta.constraints.positive, id > 0",
    "delta-spark, optimizeWrite, true"
  })
  void aTablesCommitLandsOnce(String committer, String option, String value) {
    TestWrite write = table.write(option, value);
    meetOwnCommit();
    write.append(1);
    meetOwnCommit();

    assertThat(write.append(2).committer()).isEqualTo(committer);

    assertThat(table.commits()).isEqualTo(2);
    assertThat(table.ids()).containsExactly(1, 2);
  }

  @Test
  void soDoesAMerge() {
    TestWrite merge =
        table.write("merge_cdc_options.primary_keys", "id", "merge_cdc_options.order_by", "at");
    merge.append(values("id, at", "(1, 1)"));
    meetOwnCommit();

    assertThat(merge.append(values("id, at", "(1, 2)")).merge().orElseThrow().updated()).isOne();

    assertThat(table.commits()).isEqualTo(2);
    assertThat(table.rows()).containsExactly("1 2");
  }

  @Test
  void andAFolders() {
    table.write("format", "parquet").append(1);
    meetOwnCommit();

    assertThat(table.write("format", "parquet").append(2).rowsWritten()).isOne();

    assertThat(table.entries()).filteredOn(name -> name.matches("_sluice/\\d+")).hasSize(2);
    assertThat(TestTable.text(session().read().parquet(table.path()))).containsExactly("1", "2");
  }

  private void meetOwnCommit() {
    ScriptedLogStore.afterNextCommit(
        table,
        () -> {
          throw new FileAlreadyExistsException("the first try");
        });
  }
}
