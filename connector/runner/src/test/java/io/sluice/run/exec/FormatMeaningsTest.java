package io.sluice.run.exec;

import static org.assertj.core.api.Assertions.assertThat;

import io.sluice.pipeline.PipelineSpec;
import io.sluice.testing.TestPipeline;
import io.sluice.testing.TestPlumber;
import io.sluice.testing.TestSpark;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Where the same text could mean two things, it means what its own format makes of it. */
@Tag("slow")
class FormatMeaningsTest {
  @TempDir Path folder;

  @Test
  void aNodeThatIsAlsoASourceHasThatSourcesRows() {
    PipelineSpec pipeline =
        new TestPipeline(folder.resolve("p"))
            .withNodes(
                """
                - {name: a, source: {data: {id: [1, 2, 3]}}}
                - name: b
                  source: {node_name: a, filter: "iff(id > 1, true, false)"}
                  transformer:
                    nodes:
                      - expr: SELECT id FROM {nodes.a} QUALIFY id = min(id) OVER ()
                """);

    assertThat(rows(pipeline, "b")).containsExactly("2");
  }

  @Test
  void aStepsOwnFunctionMayBeNamedLikeOneOfDatabricks() {
    PipelineSpec pipeline =
        new TestPipeline(folder.resolve("p"))
            .withNodes(
                """
                - name: a
                  source: {data: {id: [1]}}
                  transformer:
                    nodes:
                      - expr: |
                          CREATE OR REPLACE TEMPORARY FUNCTION ip_next(n BIGINT) RETURNS BIGINT RETURN n + 1;
                          SELECT ip_next(id) FROM {df}
                """);

    assertThat(rows(pipeline, "a")).containsExactly("2");
  }

  @Test
  void pythonReadsPlumbersBackslashesFirst() {
    TestPlumber project = TestPlumber.in(folder.resolve("p"));
    project.actions(
        """
        - name: load
          type: load
          target: v_digits
          source:
            type: sql
            sql: |
              SELECT regexp_extract('d1', '(\\\\\\\\d)'), regexp_extract('d1', '(\\\\d)'),
                regexp_extract('d1', r'(\\d)')
        - name: pick
          type: transform
          transform_type: sql
          source: v_digits
          target: v_first
          sql: SELECT * FROM IDENTIFIER('v_digits') QUALIFY count(*) OVER () = 1
        - name: write
          type: write
          source: v_first
          write_target: {type: materialized_view, catalog: c, schema: s, table: t}
        """);

    assertThat(rows(project.load(), "`p.v_first`")).containsExactly("1 d 1");
  }

  @Test
  void anOperationalColumnFindsItsFileAfterQualify() {
    TestPlumber project = TestPlumber.in(folder.resolve("p"));
    project.write(
        "lhp.yaml",
        """
        name: shop
        operational_metadata:
          columns:
            _file: {expression: "F.col('_metadata.file_name')", applies_to: [view]}
        """);
    project.write("in/a.csv", "k,n\n1,1\n");
    project.write("in/b.csv", "k,n\n1,2\n");
    project.actions(
        """
        - {name: files, type: load, target: v_files, source: {type: cloudfiles, path: in, format: csv}}
        - name: pick
          type: transform
          transform_type: sql
          source: v_files
          target: v_last
          operational_metadata: [_file]
          sql: SELECT k FROM v_files QUALIFY row_number() OVER (PARTITION BY k ORDER BY n DESC) = 1
        - name: write
          type: write
          source: v_last
          write_target: {type: materialized_view, catalog: c, schema: s, table: t}
        """);

    assertThat(rows(project.load(), "`p.v_last`")).containsExactly("1 b.csv");
  }

  private static List<String> rows(PipelineSpec pipeline, String node) {
    return new PipelineQuery(TestSpark.session(), pipeline)
        .sql("SELECT * FROM " + node).collectAsList().stream()
            .map(row -> row.mkString(" "))
            .toList();
  }
}
