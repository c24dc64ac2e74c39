package io.sluice.provenance;

import static org.assertj.core.api.Assertions.assertThat;

import io.sluice.error.ErrorCode;
import io.sluice.spec.Format;
import io.sluice.spec.TargetSpec;
import io.sluice.testing.TestSpark;
import io.sluice.testing.TestTable;
import io.sluice.testing.TestWrite;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Map;
import java.util.Optional;
import org.apache.commons.io.FileUtils;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The record that any write with a pipeline's and a node's name leaves. */
class ProvenanceTest {
  private TestTable table;

  @BeforeEach
  void nameTable(@TempDir Path folder) {
    table = TestTable.local(folder.resolve("t"));
  }

  @Test
  void recordComesWithTheRowsAndChangesNoProperty() {
    assertThat(by("shop").append(1).committer()).isEqualTo("kernel");
    assertThat(by("shop").with("expect.small", "id < 5").append(2).committer()).isEqualTo("kernel");
    table.write().append(3);

    assertThat(table.commits()).isEqualTo(3);
    assertThat(table.properties()).isEmpty();
    assertThat(record().pipeline()).isEqualTo("shop");
    assertThat(record().nodes().get("n").rules()).containsOnlyKeys("small");

    Provenance before = record();
    table.refuses(
        ErrorCode.EXPECTATION_FAILED,
        () -> by("shop").with("expect_or_fail.big", "id > 5").append(4));
    assertThat(record()).isEqualTo(before);
  }

  @Test
  void otherPipelineIsRefusedWhateverItsMode() {
    by("shop").append(1);
    table.refusesAtOnce(ErrorCode.TABLE_OWNED, () -> by("rival").append(2), "'shop'", "'rival'");
    table.refusesAtOnce(ErrorCode.TABLE_OWNED, () -> by("rival").with("refresh", "full").append(2));
    table.refusesAtOnce(ErrorCode.TABLE_OWNED, () -> by("rival").reset());
    by("shop").with("reset_mode", "truncate").reset();
    table.refusesAtOnce(ErrorCode.TABLE_OWNED, () -> by("rival").overwrite(2));
    by("shop").reset();
    by("rival").append(2);
    assertThat(table.ids()).containsExactly(2);
  }

  @Test
  @Tag("slow")
  void recordOutlastsUpkeepAndDamageStopsAllButARebuild() throws IOException {
    by("shop")
        .with(
            "delta.setTransactionRetentionDuration",
            "interval 0 seconds",
            "delta.checkpointInterval",
            "1")
        .append(1);
    table.write().append(2);
    table.sql("OPTIMIZE $t");
    table.sql("VACUUM $t");
    assertThat(record().pipeline()).isEqualTo("shop");

    FileUtils.deleteDirectory(table.folder().resolve("_delta_log/_sluice_provenance").toFile());
    table.refusesAtOnce(ErrorCode.STATE_INVALID, () -> by("shop").append(3), "full refresh");
    by("shop").with("refresh", "full").append(3);
    assertThat(record().nodes()).containsOnlyKeys("n");
  }

  private TestWrite by(String pipeline) {
    return table.write("pipeline_name", pipeline, "node_name", "n");
  }

  private Provenance record() {
    TargetSpec target = TargetSpec.at(table.path(), Format.DELTA, Map.of());
    return new TargetProvenance(TestSpark.session(), target, Optional.empty())
        .find()
        .orElseThrow()
        .record()
        .orElseThrow();
  }
}
