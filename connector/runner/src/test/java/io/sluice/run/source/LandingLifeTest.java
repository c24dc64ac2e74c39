package io.sluice.run.source;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.sluice.run.Pipeline;
import io.sluice.run.RunTest;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What a landing folder's stream keeps and removes, over several runs of a pipeline. */
@Tag("slow")
class LandingLifeTest extends RunTest {
  private static final String NODE =
      "- {name: a, source: {path: '%s', format: csv, as_stream: true, reader_kwargs: {%s}},"
          + " sinks: [{table_name: a}]}";

  @ParameterizedTest
  @ValueSource(strings = {"delete", "archive, sourceArchiveDir: done"})
  void onlyFilesThatWereReadAndHaveNotChangedAreCleaned(String how) throws IOException {
    Pipeline pipeline =
        load(
            NODE.formatted(
                "in/*",
                "allowOverwrites: false, pathGlobFilter: '*.csv', modifiedAfter:"
                    + " '2001-01-01T00:00:00', cleanSource: "
                    + how));
    for (String name : List.of("read.csv", "again.csv", "old.csv", "other.txt", "_hidden/a.csv")) {
      project.write("in/" + name, "id\n1\n");
    }
    Files.setLastModifiedTime(project.folder().resolve("in/old.csv"), FileTime.fromMillis(1000));
    succeed(pipeline, options);
    project.write("in/again.csv", "id\n22\n");
    project.write("in/next.csv", "id\n3\n");
    succeed(pipeline, options);

    assertThat(values("id")).containsExactlyInAnyOrder("1", "1", "3");
    assertThat(files("in"))
        .containsExactlyInAnyOrder("again.csv", "old.csv", "other.txt", "a.csv", "next.csv");
    if (how.startsWith("archive")) {
      assertThat(files("done")).containsExactly("read.csv");
    }
  }

  @Test
  void sqlReadsSubfoldersAndKeepsFilesAsAutoLoaderDoes() throws IOException {
    String sql =
        """
        CREATE OR REFRESH STREAMING TABLE a AS SELECT id FROM
          cloud_files('in/*.json', 'json', map('cloudFiles.cleanSource', 'DELETE'%s));
        CREATE OR REFRESH STREAMING TABLE b AS SELECT id FROM
          STREAM read_files('more/*.json', cleanSource => 'DELETE');
        """;
    for (String folder : List.of("in", "more")) {
      project.write(folder + "/2024/a.json", "{\"id\": 1}");
      project.write(folder + "/b.json", "{\"id\": 2}");
    }
    succeed(loadSql(sql.formatted("")), options);
    project.write("in/b.json", "{\"id\": 3}");
    project.write("more/c.json", "{\"id\": 3}");
    succeed(loadSql(sql.formatted(", 'cloudFiles.allowOverwrites', 'true'")), options);

    assertThat(values("id")).containsExactlyInAnyOrder("1", "2", "3");
    assertThat(rows("b", "id")).containsExactlyInAnyOrder("2", "3");
    assertThat(files("in")).hasSize(2);
    assertThat(files("more")).hasSize(3);
  }

  @Test
  void filesThatAnotherReaderNeedsCannotBeCleaned() {
    String cleaning = NODE.formatted("in", "cleanSource: delete");
    String reader = "\n- {name: %s, source: {%s, as_stream: true}, sinks: [{table_name: %1$s}]}";
    String sinkless =
        cleaning.replace(", sinks: [{table_name: a}]", "") + reader.formatted("b", "node_name: a");

    assertThat(
            List.of(
                cleaning + reader.formatted("b", "path: in, format: csv"),
                cleaning
                    + reader.formatted(
                        "b", "path: in, format: csv, reader_kwargs: {pathGlobFilter: b*}"),
                cleaning.replace("a}]", "a}, {table_name: b, checkpoint_path: own}]"),
                sinkless + reader.formatted("c", "node_name: a")))
        .allSatisfy(
            nodes ->
                assertThatThrownBy(() -> load(nodes))
                    .hasMessageContainingAll("cleanSource", "another query"));
    assertThatCode(() -> load(sinkless)).doesNotThrowAnyException();
    assertThatCode(() -> load(cleaning + reader.formatted("b", "node_name: a")))
        .doesNotThrowAnyException();
  }

  @Test
  void fullRefreshSkipsOnlyTheFilesThatTheFirstRunSkipped() {
    Pipeline pipeline = load(NODE.formatted("in", "includeExistingFiles: false"));
    project.write("in/before.csv", "id\n0\n");
    succeed(pipeline, options);
    assertThat(heard).anyMatch(notice -> notice.contains("skips 1 file"));
    project.write("in/after.csv", "id\n1\n");

    succeed(pipeline, options.fullRefresh());
    assertThat(values("id")).containsExactly("1");

    project.write("other/after.csv", "id\n2\n");
    succeed(load(NODE.formatted("other", "includeExistingFiles: false")), options.fullRefresh());
    assertThat(values("id")).isEmpty();
  }

  @Test
  void sourcesOfOneNodeAndOneLocationKeepTheirOwnColumns() {
    Pipeline pipeline =
        load(
            """
            - name: a
              sources:
                - {name: named, path: in, format: csv, as_stream: true, schema_location: schemas}
                - {name: bare, path: in, format: csv, as_stream: true, schema_location: schemas, has_header: false}
                - {name: own, path: more, format: jsonl, as_stream: true}
              transformer:
                nodes:
                  - expr: >-
                      SELECT id, _rescued_data FROM {sources.named}
                      UNION ALL SELECT _c0, _rescued_data FROM {sources.bare}
                      UNION ALL SELECT n, _rescued_data FROM {sources.own}
              sinks: [{table_name: a}]
            """);
    project.write("in/a.csv", "id\n1\n");
    project.write("more/a", "{\"n\": 2}");
    succeed(pipeline, options);
    project.write("more/b", "{\"n\": 3, \"m\": 4}");
    succeed(pipeline, options);

    assertThat(values("id", "_rescued_data"))
        .containsExactlyInAnyOrder("1|null", "id|null", "1|null", "2|null", "3|null");
  }

  private Pipeline loadSql(String sql) {
    project.write("a.sql", sql);
    return Pipeline.load(session, project.folder().resolve("a.sql"));
  }

  private List<String> values(String... columns) {
    return FileProject.text(
        session.read().format("delta").load(project.table("a").toString()).selectExpr(columns));
  }

  private List<String> files(String folder) throws IOException {
    try (Stream<Path> all = Files.walk(project.folder().resolve(folder))) {
      return all.filter(Files::isRegularFile)
          .map(file -> String.valueOf(file.getFileName()))
          .toList();
    }
  }
}
