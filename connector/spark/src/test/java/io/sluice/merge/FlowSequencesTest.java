package io.sluice.merge;

import static io.sluice.merge.Merges.flows;
import static io.sluice.merge.Merges.merge;
import static io.sluice.testing.TestSpark.values;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.sluice.error.ErrorCode;
import io.sluice.stored.Json;
import io.sluice.testing.TableTest;
import io.sluice.testing.TestWrite;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A new sequence is refused, unless it comes as a further flow beside the earlier ones. */
@Tag("slow")
class FlowSequencesTest extends TableTest {
  @Test
  void aNewSequenceMayJoinTheFlowsButNotReplaceOne() {
    node("backfill", "lsn").append(event("red", 1));
    node("live", "lsn").append(event("pink", 2));

    assertRefused(node("renamed", "version"), "ordered by [lsn]", "merge_cdc_options.flows");
    assertRefused(node("renamed", "version", "backfill", "lsn"), "'live'");

    node("further", "version", "backfill", "lsn", "renamed", "LSN").append(event("blue", 9003));
    assertThat(table.rows("colour")).containsExactly("blue");
    assertRefused(node("backfill", "version"), "ordered by [lsn]");
  }

  @Test
  void aFlowThatWasRemovedEarlierIsNotMissed() {
    node("backfill", "lsn").append(event("red", 1));
    node("live", "lsn", "live", "lsn").append(event("red", 1));

    node("further", "version", "live", "lsn").append(event("blue", 9003));

    assertThat(table.rows("colour")).containsExactly("blue");
  }

  @Test
  void anOutsideJobIsStillAcceptedAfterAPipelineThatDoesNotListIt() {
    node("live", "lsn", "live", "lsn").append(event("red", 1));
    node("b", "version", "live", "lsn").append(event("pink", 9002));
    node("live", "lsn", "live", "lsn").append(event("green", 3));

    node("b", "version").append(event("blue", 9004));

    assertThat(table.rows("colour")).containsExactly("blue");
  }

  @Test
  void aFirstVersionStateRefusesAColumnOfTheTableThatWasNotItsSequence() throws IOException {
    TestWrite write = merge(table.write(), "primary_keys", "id", "exclude_columns", "lsn");
    merge(write, "order_by", "lsn").append(event("red", 1));
    downgradeState();

    assertRefused(merge(write, "order_by", "version"), "a sequence that it does not store");

    merge(write, "order_by", "lsn").append(event("blue", 2));
    assertThat(table.rows("colour")).containsExactly("blue");
  }

  @ParameterizedTest
  @ValueSource(strings = {"colour", "colour, lsn, version"})
  void aFirstVersionHistoryRefusesAColumnThatDoesNotFitItsVersions(String tracked)
      throws IOException {
    TestWrite write =
        merge(
            table.write(), "primary_keys", "id", "scd_type", "2", "track_history_columns", tracked);
    merge(write, "order_by", "lsn").append(event("red", 1).union(event("red", 2)));
    downgradeState();

    assertRefused(merge(write, "order_by", "version"), "the values in __start_at");

    merge(write, "order_by", "lsn").append(event("blue", 3));
    assertThat(table.rows("colour", "__end_at")).contains("red 9003", "blue null");
  }

  private TestWrite node(String name, String sequence, String... flows) {
    return merge(
        table.write("node_name", name),
        "primary_keys",
        "id",
        "order_by",
        sequence,
        "exclude_columns",
        "lsn, version",
        "flows",
        flows(flows));
  }

  private static Dataset<Row> event(String colour, int version) {
    return values(
        "id, colour, lsn, version", "(1, '%s', %d, %d)".formatted(colour, 9000 + version, version));
  }

  private void assertRefused(TestWrite write, String... mentions) {
    assertThat(
            table.refuses(
                ErrorCode.MERGE_STATE_CONFLICT, () -> write.append(event("wrong", 3)), mentions))
        .hasMessageContainingAll("this write's by [version]", "refresh=full");
  }

  private void downgradeState() throws IOException {
    for (String name : table.entries()) {
      if (name.matches("_sluice_cdc/state/\\d+\\.json")) {
        Path file = table.folder().resolve(name);
        ObjectNode manifest = (ObjectNode) Json.read(Files.readString(file));
        manifest.put("format", 1).remove(List.of("orderBy", "tableSchema", "witnesses"));
        Files.writeString(file, manifest.toString());
        Files.deleteIfExists(file.resolveSibling("." + file.getFileName() + ".crc"));
      }
    }
  }
}
