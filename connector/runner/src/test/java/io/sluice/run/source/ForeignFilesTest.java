package io.sluice.run.source;

import static io.sluice.run.source.FileProject.text;
import static io.sluice.testing.TestSpark.session;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.sluice.ingest.read.FileSources;
import io.sluice.ingest.read.SourceContext;
import io.sluice.pipeline.FileSource;
import io.sluice.testing.TestWorkbook;
import java.io.IOException;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import org.apache.parquet.example.data.Group;
import org.apache.parquet.example.data.simple.SimpleGroup;
import org.apache.parquet.hadoop.ParquetWriter;
import org.apache.parquet.hadoop.example.ExampleParquetWriter;
import org.apache.parquet.io.LocalOutputFile;
import org.apache.parquet.schema.MessageType;
import org.apache.parquet.schema.MessageTypeParser;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Files from spreadsheets and pandas, through Spark's scan. */
@Tag("slow")
class ForeignFilesTest {
  private static final long NANOS = 1_704_164_645_123_456_789L;

  private FileProject project;

  @BeforeEach
  void createProject(@TempDir Path directory) {
    project = new FileProject(directory);
  }

  @Test
  void workbooksAreReadAsABatchAndAsAStream() throws Exception {
    project.write(
        "in/a.xlsx",
        new TestWorkbook().sheet("Orders", "Orders of March", "id|day", "1|45352@d/m/yy").bytes());
    Dataset<Row> batch = project.read("path: in, format: EXCEL");
    assertThat(batch.schema().simpleString()).isEqualTo("struct<id:int,day:date>");
    assertThat(text(batch)).containsExactly("1|2024-03-01");
    assertThat(
            text(
                project.read(
                    "path: in, format: excel, reader_kwargs: {headerRows: 0, dataAddress:"
                        + " 'A3:A9'}")))
        .containsExactly("1");

    String stream = "path: in, format: excel, as_stream: true, reader_kwargs: {sheet_name: Orders}";
    project.run(stream);
    project.write(
        "in/b.xlsx", new TestWorkbook().sheet("Orders", "day|ID", "45353@d/m/yy|2").bytes());
    Dataset<Row> streamed = project.run(stream);
    assertThat(streamed.schema().simpleString()).startsWith("struct<id:bigint,day:date,");
    assertThat(text(streamed)).containsExactlyInAnyOrder("1|2024-03-01|null", "2|2024-03-02|null");
  }

  @Test
  void aMissingExcelReaderIsNamed() {
    FileSource source = project.parse("path: in, format: excel");
    SourceContext context =
        new SourceContext(session(), false, Optional.empty(), false, notice -> {});
    session().range(1); // Spark loads its own classes through the thread's loader too.
    Thread thread = Thread.currentThread();
    ClassLoader own = thread.getContextClassLoader();
    thread.setContextClassLoader(ClassLoader.getPlatformClassLoader());
    try {
      assertThatThrownBy(() -> FileSources.read(source.request(), context))
          .hasMessageContainingAll(
              "Excel reader is not on the class path", "org.dhatim:fastexcel-reader");
    } finally {
      thread.setContextClassLoader(own);
    }
  }

  @Test
  void nanosecondsAreCutOffAtMicrosecondsUnlessANumberIsAskedFor() throws Exception {
    writeParquet("a", "NANOS", NANOS);
    String source = "path: in, format: parquet";
    assertThat(project.read(source).schema().simpleString())
        .isEqualTo(
            "struct<at:timestamp,wall:timestamp_ntz,box:struct<times:array<timestamp>>,n:bigint>");
    writeParquet("b", "NANOS", -1);
    writeParquet("c", "MICROS", 7);
    String[] columns = {
      "unix_micros(at) AS a", "string(wall) AS b", "unix_micros(box.times[0]) AS c", "n"
    };
    String[] expected = {
      "1704164645123456|2024-01-02 03:04:05.123456|1704164645123456|" + NANOS,
      "-1|1969-12-31 23:59:59.999999|-1|-1",
      "7|1970-01-01 00:00:00.000007|7|7"
    };
    assertThat(text(project.read(source).selectExpr(columns))).containsExactlyInAnyOrder(expected);
    assertThat(text(project.run(source + ", as_stream: true", columns)))
        .containsExactlyInAnyOrder(expected);

    String first = "path: in/a, format: parquet, ";
    assertThat(text(project.read(first + "schema: at TIMESTAMP").selectExpr("unix_micros(at)")))
        .containsExactly("1704164645123456");
    assertThat(text(project.read(first + "schema: at BIGINT"))).containsExactly("" + NANOS);
    assertThat(text(project.read(first + "reader_kwargs: {schemaHints: at BIGINT}").select("at")))
        .containsExactly("" + NANOS);
  }

  @Test
  void manyFilesWithNanosecondsAreSurveyedByTasks() throws IOException {
    for (int index = 0; index < 40; index++) {
      writeParquet("part" + index, "NANOS", 1000L * index);
    }
    for (String schema : List.of("", ", schema: at TIMESTAMP")) {
      assertThat(
              text(
                  project
                      .read("path: in, format: parquet" + schema)
                      .selectExpr("sum(unix_micros(at))")))
          .containsExactly("780");
    }
  }

  @Test
  void aCaseSensitiveReaderRescuesParquetsColumnsToo() throws IOException {
    writeParquet("a", "MICROS", 7);
    String source =
        "path: in, format: parquet, schema: N BIGINT, reader_kwargs: {readerCaseSensitive: %s}";
    assertThat(text(project.read(source.formatted("false")))).containsExactly("7");
    assertThat(text(project.read(source.formatted("true, rescuedDataColumn: rest"))))
        .singleElement()
        .asString()
        .startsWith("null|")
        .contains("\"n\":7");
    assertThatThrownBy(() -> project.read(source.formatted("true")).collect())
        .rootCause()
        .hasMessageContaining("readerCaseSensitive");
  }

  @Test
  void ignoreCorruptFilesSkipsNoFileThatOnlyNeedsAnOption() throws IOException {
    String options = ", format: csv, reader_kwargs: {ignoreCorruptFiles: true}";
    Charset central = Charset.forName("windows-1250");
    project.write("early.csv", "name\nDvořák\n".getBytes(central));
    project.write("late.csv", ("name\n" + "Ann\n".repeat(200) + "Dvořák\n").getBytes(central));
    assertThatThrownBy(() -> project.read("path: early.csv" + options))
        .hasMessageContainingAll("early.csv", "encoding");
    assertThatThrownBy(() -> project.read("path: late.csv" + options).collect())
        .rootCause()
        .hasMessageContainingAll("late.csv", "encoding");
  }

  private void writeParquet(String name, String unit, long value) throws IOException {
    MessageType type =
        MessageTypeParser.parseMessageType(
            """
            message pandas {
              optional int64 at (TIMESTAMP(UNIT,true));
              optional int64 wall (TIMESTAMP(UNIT,false));
              optional group box {
                optional group times (LIST) {
                  repeated group list { optional int64 element (TIMESTAMP(UNIT,true)); }
                }
              }
              optional int64 n;
            }
            """
                .replace("UNIT", unit));
    Group row = new SimpleGroup(type).append("at", value).append("wall", value).append("n", value);
    Group times = row.addGroup("box").addGroup("times");
    times.addGroup("list").append("element", value);
    times.addGroup("list");
    Path file = Files.createDirectories(project.folder.resolve("in")).resolve(name);
    try (ParquetWriter<Group> writer =
        ExampleParquetWriter.builder(new LocalOutputFile(file)).withType(type).build()) {
      writer.write(row);
    }
  }
}
