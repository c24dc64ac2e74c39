package io.sluice.run.source;

import static io.sluice.testing.TestSpark.session;

import io.sluice.ingest.read.FileSources;
import io.sluice.ingest.read.SourceContext;
import io.sluice.pipeline.FileSource;
import io.sluice.pipeline.PipelineSpec;
import io.sluice.testing.TestPipeline;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.streaming.StreamingQueryException;
import org.apache.spark.sql.streaming.Trigger;

/** A project's folder with one file source, which it reads as the runner would. */
final class FileProject {
  final List<String> notices = new ArrayList<>();
  final Path folder;
  int restarts;

  FileProject(Path folder) {
    this.folder = folder;
  }

  FileProject write(String file, String text) {
    new TestPipeline(folder).write(file, text);
    return this;
  }

  FileProject write(String file, byte[] bytes) throws IOException {
    write(file, "");
    Files.write(folder.resolve(file), bytes);
    return this;
  }

  FileSource parse(String source) {
    PipelineSpec pipeline =
        new TestPipeline(folder)
            .withNodes("- {name: a, source: {%s}, sinks: [{path: out}]}".formatted(source));
    return (FileSource) pipeline.node("a").sources().get(0).origin();
  }

  Dataset<Row> read(String source) {
    return read(source, false, false);
  }

  Dataset<Row> read(String source, boolean isStream, boolean mayStore) {
    return FileSources.read(
        parse(source).request(),
        new SourceContext(
            session(), isStream, Optional.of(state().toString()), mayStore, notices::add));
  }

  Path state() {
    return folder.resolve("checkpoint/files");
  }

  /** Streams what is new into the table, and gives all that it holds. */
  Dataset<Row> run(String source, String... columns) throws Exception {
    for (restarts = 0; restarts < 5; restarts++) {
      Dataset<Row> rows = read(source, true, true);
      try {
        (columns.length == 0 ? rows : rows.selectExpr(columns))
            .writeStream()
            .format("pipeline")
            .option("checkpointLocation", folder.resolve("checkpoint").toString())
            .trigger(Trigger.AvailableNow())
            .start(folder.resolve("out").toString())
            .awaitTermination();
        return session().read().format("delta").load(folder.resolve("out").toString());
      } catch (StreamingQueryException failure) {
        if (!FileSources.needsRestart(failure)) {
          throw failure;
        }
      }
    }
    throw new AssertionError("The stream keeps restarting");
  }

  /** Each row's values, with the rescued column's path cut down to the file's name. */
  static List<String> text(Dataset<Row> rows) {
    return rows.collectAsList().stream()
        .map(row -> row.mkString("|").replaceAll("\"_file_path\":\"file:[^\"]*/", "\"@"))
        .toList();
  }

  String[] csvColumns(String text, String options) {
    return write("in/a.csv", text)
        .read("path: in, format: csv, reader_kwargs: {%s}".formatted(options))
        .columns();
  }
}
