package io.sluice.run;

import static org.assertj.core.api.Assertions.assertThat;

import io.sluice.pipeline.PipelineSpec;
import io.sluice.testing.TestPipeline;
import io.sluice.testing.TestSpark;
import io.sluice.testing.TestTable;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Stream;
import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.io.TempDir;

/** A project of its own for each test, with a Delta table "inbox" that the test feeds. */
public abstract class RunTest {
  public static final String INBOX = "{path: inbox, format: delta, as_stream: true}";

  public final SparkSession session = TestSpark.session().newSession();
  public final List<String> heard = new CopyOnWriteArrayList<>();
  public TestPipeline project;
  public TestTable inbox;
  public LoadOptions loading = LoadOptions.defaults();
  public RunOptions options;

  @BeforeEach
  void createProject(@TempDir Path directory) {
    project = new TestPipeline(directory.resolve("project"));
    inbox = TestTable.local(project.folder().resolve("inbox"));
    options =
        RunOptions.defaults()
            .listener(
                new RunListener() {
                  @Override
                  public void started(String node, Optional<String> refresh) {
                    refresh.ifPresent(reason -> heard.add(node + ": " + reason));
                  }

                  @Override
                  public void noticed(String node, String text) {
                    heard.add(node + ": " + text);
                  }
                });
  }

  /** The first node is on line 3. */
  public Pipeline load(String nodes) {
    project.write("pipeline.yaml", "name: p\nnodes:\n" + nodes.replace("$inbox", INBOX));
    return Pipeline.load(session, project.folder(), loading);
  }

  public RunResult succeed(Pipeline pipeline, RunOptions how) {
    heard.clear();
    RunResult result = pipeline.run(how);
    assertThat(result.succeeded()).as("%s", result).isTrue();
    return result;
  }

  public TestTable table(String name) {
    return TestTable.local(project.table(name));
  }

  /** As plain Delta reads them, sorted. */
  protected List<String> rows(String table, String columns) {
    return session
        .sql("SELECT %s FROM delta.`%s`".formatted(columns, project.table(table)))
        .collectAsList()
        .stream()
        .map(row -> row.mkString("|"))
        .sorted()
        .toList();
  }

  /** With their times, but for the runner's own. */
  protected List<String> storedFiles() {
    Path system = project.folder().resolve(".sluice/system");
    try (Stream<Path> files = Files.walk(project.folder())) {
      return files
          .filter(file -> Files.isRegularFile(file) && !file.startsWith(system))
          .map(file -> file + " " + file.toFile().lastModified())
          .sorted()
          .toList();
    } catch (IOException failure) {
      throw new UncheckedIOException(failure);
    }
  }

  /** For the tests that look at what the runner stores. */
  protected static PipelineSpec specOf(Pipeline pipeline) {
    return pipeline.spec();
  }
}
