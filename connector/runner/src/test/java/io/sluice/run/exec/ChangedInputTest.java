package io.sluice.run.exec;

import static org.assertj.core.api.Assertions.assertThat;

import io.sluice.error.ErrorCode;
import io.sluice.error.PipelineException;
import io.sluice.run.NodeOutcome;
import io.sluice.run.RunResult;
import io.sluice.run.state.RunState;
import io.sluice.testing.TestPipeline;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.commons.io.FileUtils;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** A batch whose input has changed since an unfinished run adds none of its rows again. */
@Tag("slow")
class ChangedInputTest extends FailedRunTest {
  @Test
  void aTableThatWasRewrittenOrHasGrownGivesOnlyItsNewRows() throws IOException {
    String nodes = node("a", "{path: inbox, format: delta}", "SELECT id FROM {df}") + BROKEN;
    inbox.write().append(1, 2);
    fail(nodes, "x");
    inbox.write().overwrite(1, 2, 2);
    fail(nodes, "x");
    assertThat(ids("a")).containsExactly(1, 2, 2);

    // As after a run that was killed.
    FileUtils.deleteDirectory(RunState.fileOf(specOf(load(nodes)), ".rows").toFile());
    inbox.write().overwrite(2, 3);
    fail(nodes, "x");
    assertThat(ids("a")).containsExactly(1, 2, 2, 3);
    assertThat(heard).anyMatch(text -> text.endsWith("not only by new rows"));
  }

  @Test
  void aStampedSnapshotIsTakenWholeAndOnlyOfOtherRows() {
    String nodes = node("a", "{path: inbox, format: delta}", "SELECT id, now() AS at FROM {df}");
    inbox.write().append(1);
    fail(nodes + BROKEN, "x");
    inbox.write().overwrite(1);
    fail(nodes + BROKEN, "x");
    assertThat(ids("a")).containsExactly(1);

    inbox.write().append(2);
    succeed(load(nodes), options);
    assertThat(ids("a")).containsExactly(1, 1, 2);
  }

  @Test
  void aSnapshotWithTheDateIsTakenAgainOnAnotherDay() throws IOException {
    String dated = "SELECT id, current_date() AS day FROM {df}";
    String nodes = node("a", "{path: inbox, format: delta}", dated) + node("f", FILES, dated);
    inbox.write().append(1);
    arrive("1", 1);
    fail(nodes + BROKEN, "x");
    Path record = RunState.fileOf(specOf(load(nodes)), ".unfinished");
    Files.writeString(
        record, Files.readString(record).replaceAll("\\d{4}-\\d\\d-\\d\\d\"", "2020-01-01\""));

    fail(nodes + BROKEN, "x");

    assertThat(ids("a")).containsExactly(1, 1);
    assertThat(ids("f")).containsExactly(1);
  }

  @Test
  void aRewrittenFileOrAnEditedFilterGivesOnlyTheRowsThatASinkLacks() {
    String nodes =
        A
            + reader("b", "SELECT * FROM {df}")
            + node("keyed", FILES, "SELECT id, uuid() AS u, _metadata.file_size FROM {df}")
            + node("edited", FILES, "SELECT id FROM {df} WHERE id < %%d")
            + """
            - name: half
              source: %s
              sinks:
              - {table_name: lenient, format: parquet, mode: append}
              - {table_name: strict, format: parquet, mode: append, expectations: [{name: r, expr: id < 9, action: fail}]}
            """;
    arrive("1", 1, 2, 9);
    fail(nodes.formatted(FILES).formatted(2), "half");
    arrive("1", 1, 2, 2, 3);

    succeed(load(nodes.formatted(FILES).formatted(3)), options);

    assertThat(List.of("a", "b", "keyed", "lenient"))
        .map(this::ids)
        .containsOnly(List.of(1, 2, 2, 3, 9));
    assertThat(ids("strict")).containsExactly(1, 2, 2, 3);
    assertThat(ids("edited")).containsExactly(1, 2, 2);
  }

  @Test
  void aBatchStopsWhereNothingTellsWhichRowsToAdd() throws IOException {
    String stamped = node("stamped", FILES, "SELECT id, now() AS at FROM {df}");
    String edited = node("edited", FILES, "SELECT %s AS id FROM {df}");
    arrive("1", 1, 2);
    fail(stamped + edited.formatted("id") + BROKEN, "x");
    arrive("1", 1, 2, 3);

    RunResult result = fail(stamped + edited.formatted("id + 10"), "stamped", "edited");
    assertStopped(result, "stamped", "may be a snapshot");
    assertStopped(result, "edited", "computed in another way");
    assertThat(List.of("stamped", "edited")).map(this::ids).containsOnly(List.of(1, 2));

    FileUtils.deleteDirectory(RunState.fileOf(specOf(load(stamped)), ".rows").toFile());
    assertStopped(fail(stamped, "stamped"), "stamped", "before it could note its rows");
    succeed(load(stamped), options.keepingRows());
    assertThat(ids("stamped")).containsExactly(1, 1, 2, 2, 3);
  }

  @Test
  void rowsThatWereTakenOutAgainDoNotCountAsCommitted() throws IOException {
    String nodes =
        Stream.of("restored", "deleted", "corrected")
                .map(name -> inDelta(node(name, FILES, "SELECT * FROM {df}")))
                .collect(Collectors.joining())
            + node("folder", FILES, "SELECT * FROM {df}");
    arrive("1", 0);
    succeed(load(nodes), options);
    arrive("1", 1, 2);
    fail(nodes + BROKEN, "x");
    session.sql("RESTORE delta.`%s` VERSION AS OF 0".formatted(project.table("restored")));
    session.sql("OPTIMIZE delta.`%s`".formatted(project.table("deleted")));
    session.sql("DELETE FROM delta.`%s` WHERE id > 0".formatted(project.table("deleted")));
    session.sql("DELETE FROM delta.`%s` WHERE id = 1".formatted(project.table("corrected")));
    for (String file : session.read().parquet(project.table("folder").toString()).inputFiles()) {
      Files.delete(Path.of(URI.create(file)));
    }

    RunResult result = fail(nodes, "restored", "deleted", "folder");
    assertStopped(result, "restored", "removed from restored");
    succeed(load(nodes), options.keepingRows());

    assertThat(table("restored").ids()).containsExactly(0, 1, 2);
    assertThat(table("deleted").ids()).containsExactly(0, 1, 2);
    assertThat(table("corrected").ids()).containsExactly(0, 2);
    assertThat(ids("folder")).containsExactly(1, 2);
  }

  @Test
  void rowsAreKnownAgainUnderOtherTypesAndByAllOfTheirOwnValues() {
    project = new TestPipeline(project.folder().resolve("copy [1]"));
    String source = "{path: in, format: jsonl, schema: 'id INT, x %s, y %s, day %s'}";
    String query = "SELECT *, array(struct(x)) AS xs FROM {df}";
    String wide =
        node("typed", source.formatted("DOUBLE", "DECIMAL(26, 6)", "TIMESTAMP_NTZ"), query);
    String narrow = node("typed", source.formatted("INT", "INT", "DATE"), query);
    String others =
        node("sized", FILES, "SELECT named_struct('file_size', id) AS s FROM {df}")
            + node("packed", FILES, "SELECT to_json(struct(id, now())) AS v FROM {df}");
    String row = "{\"id\": %d, \"x\": 20000000, \"y\": 10, \"day\": \"2024-01-01\"}\n";
    project.write("in/1.json", row.formatted(1) + row.formatted(2));
    fail(inDelta(wide + others) + BROKEN, "x");

    project.write("in/1.json", row.formatted(2) + row.formatted(30));
    assertStopped(fail(inDelta(narrow + others), "packed"), "packed", "the clock or chance");
    assertThat(rows("typed", "id")).containsExactly("1", "2", "30");
    assertThat(rows("sized", "s.file_size")).containsExactly("1", "2", "30");
  }

  @Test
  void aQueryThatReadsItsOwnTableAddsEachRowOnce() {
    String own = "delta.`%s`".formatted(project.table("a"));
    String first = inDelta(A);
    String nodes =
        first.replace("FROM {df}", "FROM {df} WHERE id > (SELECT max(id) FROM %s)".formatted(own));
    arrive("1", 1);
    succeed(load(first), options);
    arrive("2", 2);
    fail(nodes + BROKEN, "x");
    fail(nodes + BROKEN, "x");
    arrive("3", 3);
    fail(nodes + BROKEN, "x");
    session.sql("OPTIMIZE " + own);
    arrive("3", 3, 4, 4);
    succeed(load(nodes), options);

    assertThat(table("a").ids()).containsExactly(1, 2, 3, 4, 4);
  }

  private static String inDelta(String nodes) {
    return nodes.replace("format: parquet, ", "");
  }

  @Test
  void rowsThatDifferOnlyBehindChanceAreNotTakenForEachOther() {
    String nodes = node("mixed", FILES, "SELECT 0 AS k, concat(id, uuid()) AS id FROM {df}");
    arrive("1", 1);
    fail(nodes + BROKEN, "x");
    arrive("1", 22);

    assertStopped(fail(nodes, "mixed"), "mixed", "the clock or chance");
  }

  private static void assertStopped(RunResult result, String node, String reason) {
    PipelineException error = ((NodeOutcome.Failed) result.node(node)).error();
    assertThat(error.code()).isEqualTo(ErrorCode.RUN_UNFINISHED);
    assertThat(error).hasMessageContainingAll(reason, "run --keep-rows --select " + node);
  }
}
