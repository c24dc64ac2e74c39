package io.sluice.options;

import static org.assertj.core.api.Assertions.assertThat;

import io.sluice.frontend.dlt.RunningSqlProject;
import io.sluice.run.NodeOutcome;
import io.sluice.run.RunOptions;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A flow's sequence is known by what its author wrote, not by the column that holds it. */
class SequenceNamesTest {
  private static final String FLOW =
      "CREATE FLOW %s AS AUTO CDC INTO t FROM STREAM(v) KEYS (id) SEQUENCE BY %s COLUMNS id, colour"
          + " STORED AS SCD TYPE 2;";

  @Test
  void spellingChangesNoName() {
    assertThat(SequenceNames.of("STRUCT( `At`, N /* why */ * 10 )"))
        .isEqualTo(SequenceNames.of("(at,n*10)"))
        .containsExactly("at", "n*10");
    assertThat(SequenceNames.of("(a + b) * CAST(c AS INT)"))
        .containsExactly("(a+b)*cast(c as int)");
  }

  @Test
  void aStringCountsWithItsCaseButIsNotShown() {
    assertThat(SequenceNames.of("to_date(at, 'yyyy-MM')"))
        .isEqualTo(SequenceNames.of("TO_DATE(at,\"yyyy-MM\")"))
        .isNotEqualTo(SequenceNames.of("to_date(at, 'yyyy-mm')"))
        .noneMatch(name -> name.contains("yyyy"));
  }

  @Test
  void plumberNamesTheColumnsOfAHistory(@TempDir Path directory) {
    RunningSqlProject project =
        new RunningSqlProject(directory)
            .with("lhp.yaml", "name: p")
            .with(
                "pipelines/a.yaml",
                """
                pipeline: p
                flowgroup: g
                actions:
                  - {name: in, type: load, readMode: stream, source: {type: cloudfiles, path: in, format: json}, target: v}
                  - {name: a, type: write, source: v, write_target: {type: streaming_table, database: c.s, table: t, mode: cdc, cdc_config: {keys: [k], sequence_by: [N, file.at], scd_type: 2}}}
                """);

    assertThat(project.load().nodes().stream().flatMap(node -> node.sinks().stream()))
        .flatMap(sink -> sink.spec().merge().stream().toList())
        .singleElement()
        .extracting("ordering.name")
        .isEqualTo(List.of("n", "file.at"));
  }

  @Test
  @Tag("slow")
  void aPipelineMayAddAFlowButNotChangeASequence(@TempDir Path directory) {
    RunningSqlProject project = new RunningSqlProject(directory);
    land(project, "red", 1);
    define(project, FLOW.formatted("live", "lsn + 0")).runWell();
    land(project, "blue", 2);

    for (String flow : new String[] {"live", "renamed"}) {
      assertThat(
              define(project, FLOW.formatted(flow, "version")).run(RunOptions.defaults()).nodes())
          .filteredOn(NodeOutcome.Failed.class::isInstance)
          .singleElement()
          .asString()
          .contains("MERGE_STATE_CONFLICT", "[lsn+0]", "[version]");
    }

    define(project, FLOW.formatted("live", "(LSN+0)") + FLOW.formatted("other", "version + 9000"))
        .runWell();
    assertThat(project.rows("t")).containsExactlyInAnyOrder("1 red 9001 9002", "1 blue 9002 null");
  }

  private static void land(RunningSqlProject project, String colour, int version) {
    project.with(
        "in/%d.csv".formatted(version),
        "id,colour,lsn,version\n1,%s,%d,%d\n".formatted(colour, 9000 + version, version));
  }

  private static RunningSqlProject define(RunningSqlProject project, String flows) {
    return project.with(
        "a.sql",
        """
        CREATE TEMPORARY VIEW v AS SELECT * FROM STREAM read_files('in', format => 'csv', schemaEvolutionMode => 'none');
        CREATE STREAMING TABLE t;
        """
            + flows);
  }
}
