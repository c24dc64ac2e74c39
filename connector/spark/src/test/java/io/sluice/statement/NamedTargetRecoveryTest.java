package io.sluice.statement;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.sluice.PipelineSink;
import io.sluice.Sluice;
import io.sluice.testing.TestSpark;
import io.sluice.testing.TestStream;
import java.nio.file.Files;
import java.util.Map;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.streaming.DataStreamWriter;
import org.apache.spark.sql.streaming.Trigger;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("slow")
class NamedTargetRecoveryTest extends SqlTest {
  @Test
  void toTableRefusesACheckpointThatIsBehindItsTable() throws Exception {
    TestStream stream = TestStream.in(lake).add(1).add(2);
    DataStreamWriter<Row> writer =
        stream
            .rows()
            .writeStream()
            .format("pipeline")
            .trigger(Trigger.AvailableNow())
            .option("checkpointLocation", stream.location())
            .option("shared.writer_id", "east");
    writer.toTable(name).awaitTermination();
    stream.forgetLastBatch();
    Files.delete(stream.checkpoint().resolve("offsets/1"));

    assertThatThrownBy(() -> writer.toTable(name).awaitTermination())
        .hasMessageContainingAll("CHECKPOINT_CONFLICT", "has batch 1");
    assertThat(stream.checkpoint().resolve("offsets/1")).doesNotExist();
  }

  @Test
  void resetWithATransactionIdLeavesAMissingTablesNameFree() {
    PipelineSink reset =
        Sluice.sink(
            TestSpark.session(),
            Map.of("table_name", name, "refresh", "reset", "txnAppId", "a", "txnVersion", "1"));
    reset.write(TestSpark.ids());
    sql("CREATE TABLE $t AS SELECT 1 AS id");

    reset.write(TestSpark.ids());

    assertThat(table.ids()).containsExactly(1);
  }
}
