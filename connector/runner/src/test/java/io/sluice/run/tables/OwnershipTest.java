package io.sluice.run.tables;

import static org.assertj.core.api.Assertions.assertThat;

import io.sluice.error.ErrorCode;
import io.sluice.run.Pipeline;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("slow")
class OwnershipTest extends TablesTest {
  private static final String FIX = "- {name: fix, source: {data: {id: [%d]}}, sinks: [%s]}\n";

  @Test
  void secondPipelineThatDefinesATableOrFolderStopsUntilItAdoptsIt() {
    String sinks = "{table_name: fix}, {path: out, format: json}";
    succeed(load("p", FIX.formatted(1, sinks)), options);

    for (String sink : List.of("{table_name: fix}", "{path: out, format: json}")) {
      assertThat(stopsOf(load("q", FIX.formatted(2, sink))).get("fix"))
          .hasMessageContainingAll("TABLE_OWNED", "belongs to pipeline 'p'", "tables adopt");
    }
    Pipeline second = load("q", FIX.formatted(2, sinks));
    assertRefused(ErrorCode.TABLE_OWNED, "'p'", () -> release(second, "fix"));
    assertThat(adopt(second, "fix", "./out"))
        .contains("q: adopted fix from pipeline 'p'", "q: adopted ./out from pipeline 'p'");
    assertThat(adopt(second, "fix")).containsExactly("q: there is nothing to adopt");
    succeed(second, options);

    assertThat(rows("fix", "id")).containsExactly("2");
    assertThat(stopsOf(load("p", FIX.formatted(1, sinks))).get("fix"))
        .hasMessageContaining("belongs to pipeline 'q'");
    Pipeline without = load("p", FIX.formatted(1, "{table_name: other}"));
    assertThat(orphansOf(without)).isEmpty();
    assertRefused(ErrorCode.TABLE_OWNED, "'q'", () -> drop(without, "fix"));
  }

  @Test
  void sinkThatStartsOrStopsSharingStopsTheRunBeforeAnyNode() {
    String nodes =
        "- {name: first, source: {data: [{id: %d}]}, sinks: [{table_name: first}]}\n"
            + "- {name: a, source: {node_name: first}, sinks: [{table_name: a, shared: %s}]}\n"
            + "- {name: b, source: {node_name: first}, sinks: [{table_name: b, shared: %s}]}\n";
    succeed(load("p", nodes.formatted(1, true, false)), options);

    var stops = stopsOf(load("p", nodes.formatted(2, false, true)));

    assertThat(stops.get("a")).hasMessageContaining("it is shared");
    assertThat(stops.get("b")).hasMessageContaining("no writer column");
    assertThat(rows("first", "id")).containsExactly("1");
  }

  @Test
  void tableWithoutARecordBelongsToThePipelineThatItsLogNames() {
    session
        .range(1)
        .write()
        .format("pipeline")
        .mode("overwrite")
        .option("pipeline_name", "p")
        .save(project.table("fix").toString());
    assertThat(project.table("fix/_delta_log/_sluice_provenance")).doesNotExist();

    assertThat(stopsOf(load("q", FIX.formatted(2, "{table_name: fix}"))).get("fix"))
        .hasMessageContaining("belongs to pipeline 'p'");
    release(load("p", FIX.formatted(1, "{table_name: fix}")), "fix");
    succeed(load("q", FIX.formatted(2, "{table_name: fix}")), options);

    assertThat(rows("fix", "id")).containsExactly("2");
  }

  @Test
  void tableWithoutARecordIsNotOverwrittenAfterItChangesHands() {
    session
        .range(1)
        .write()
        .format("pipeline")
        .mode("append")
        .option("pipeline_name", "p")
        .save(project.table("fix").toString());
    Pipeline overwriting = load("q", FIX.formatted(2, "{table_name: fix}"));

    for (Runnable handover :
        List.<Runnable>of(() -> adopt(overwriting, "fix"), () -> release(overwriting, "fix"))) {
      handover.run();
      assertThat(stopsOf(overwriting).get("fix"))
          .hasMessageContaining("not filled by an overwrite");
    }
  }

  @Test
  void unfinishedBatchKnowsARenamedTableThatItReads() {
    String nodes =
        """
        - {name: s, source: $inbox, sinks: [{table_name: %s, checkpoint_path: %s}]}
        - {name: copy, source: {node_name: s}, sinks: [{table_name: copy, mode: append}]}
        """;
    String broken = "- {name: x, source: {path: absent, format: csv}}\n";
    receive(1);
    assertThat(load("p", nodes.formatted("old", "kept") + broken).run(options).succeeded())
        .isFalse();
    Pipeline renamed = load("p", nodes.formatted("new", "kept"));

    rename(renamed, "old", "new");
    succeed(renamed, options);

    assertThat(rows("copy", "id")).containsExactly("1");
  }

  @Test
  void renamedPipelineAdoptsItsStreamsWithoutARebuild() {
    String nodes =
        """
        - {name: a, source: $inbox, sinks: [{table_name: a, flow: true}]}
        - {name: b, source: {node_name: a, as_stream: true}, sinks: [{table_name: b, shared: %s}]}
        """;
    receive(1);
    Pipeline first = load("p", nodes.formatted("true"));
    succeed(first, options);
    forgetInventory(first);
    receive(2);

    Pipeline otherWriter = load("q", nodes.formatted("true"));
    assertRefused(ErrorCode.SHARING_CONFLICT, "shared.writer_id: p.b", () -> adopt(otherWriter));
    Pipeline renamed = load("q", nodes.formatted("{writer_id: p.b}"));
    adopt(renamed);
    succeed(renamed, options);

    assertThat(heard).noneMatch(line -> line.contains("replace") || line.contains("refresh"));
    assertThat(rows("a", "id")).containsExactly("1", "2");
    assertThat(rows("b", "id")).containsExactly("1", "2");
  }
}
