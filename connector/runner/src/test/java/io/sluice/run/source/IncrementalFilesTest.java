package io.sluice.run.source;

import static io.sluice.run.source.FileProject.text;
import static io.sluice.testing.TestSpark.values;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.sluice.ingest.read.NoRowsYet;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import org.apache.commons.io.FileUtils;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.types.DataTypes;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

@Tag("slow")
class IncrementalFilesTest {
  private static final String CSV = "path: in, as_stream: true, format: csv";
  private static final String JSON = "path: in, as_stream: true, format: jsonl";

  @TempDir private Path directory;
  private FileProject project;

  @BeforeEach
  void createProject() {
    project = new FileProject(directory.resolve("a [project] 100%"));
  }

  @Test
  @Tag("quick")
  void eachFileIsReadOnceByItsOwnHeaderAndNewColumnsWidenTheRun() throws Exception {
    String source = CSV + ", reader_kwargs: {cloudFiles.schemaHints: 'bin INT NOT NULL'}";
    project
        .write("in/day=1/a.csv", "\uFEFFsku,bin\nbolt,1\n")
        .write("in/_sluice/staged.csv", "sku\nhidden\n");
    project.run(source, "*", "_metadata.file_name");
    project
        .write("in/day=2/b.csv", "BIN;sku;Unit Price\nx;nut;3\n")
        .write("in/deep/er/c.csv", "sku,colour\nwasher,red\n")
        .write("in/old.csv", "sku\nold\n");
    Files.setLastModifiedTime(project.folder.resolve("in/old.csv"), FileTime.fromMillis(1000));

    Dataset<Row> table = project.run(source, "*", "_metadata.file_name");

    assertThat(
            text(
                table.select(
                    "sku", "bin", "day", "Unit_Price", "colour", "file_name", "_rescued_data")))
        .containsExactlyInAnyOrder(
            "bolt|1|1|null|null|a.csv|null",
            "nut|null|2|3|null|b.csv|{\"bin\":\"x\",\"@b.csv\"}",
            "washer|null|null|null|red|c.csv|null",
            "old|null|null|null|null|old.csv|null");
    assertThat(project.restarts).isBetween(1, 2);
    assertThat(String.join("\n", project.notices)).contains("The schema gained", "separator ';'");
    assertThat(project.read(source).schema()).isEqualTo(project.read(source, true, false).schema());
  }

  @Test
  void jsonKeepsItsStoredTypesAndGainsNestedFields() throws Exception {
    String source =
        JSON
            + ", infer_schema: true, schema_location: in, reader_kwargs: {schemaHints: data.day"
            + " DATE}";
    project
        .write("in/a", "{\"data\": {\"open\": 1.5, \"day\": \"2024-01-02\"}, \"n\": 1}\n")
        .run(source);
    project.write(
        "in/b",
        "{\"data\": {\"open\": 2, \"tags\": [\"x\"]}, \"n\": \"many\", \"later\": null}\n"
            + "{broken\n");

    Dataset<Row> table = project.run(source);

    assertThat(table.schema().simpleString())
        .isEqualTo(
            "struct<data:struct<day:date,open:double,tags:array<string>>,n:bigint,_rescued_data:string,later:string>");
    assertThat(
            text(table.selectExpr("data.day", "data.open", "data.tags[0]", "n", "_rescued_data")))
        .containsExactlyInAnyOrder(
            "2024-01-02|1.5|null|1|null",
            "null|2.0|x|null|{\"n\":\"many\",\"@b\"}",
            "null|null|null|null|{\"_corrupt_record\":\"{broken\",\"@b\"}");
    FileUtils.deleteDirectory(project.folder.resolve("checkpoint").toFile());
    assertThat(project.read(source).schema().apply("n").dataType()).isEqualTo(DataTypes.LongType);
  }

  @Test
  void evolutionModesDecideWhatBecomesOfANewColumn() {
    project.write("in/a", "{\"id\": 1, \"o\": {\"x\": 1}}\n");
    assertThat(project.read(JSON, true, true).schema().simpleString())
        .isEqualTo("struct<id:string,o:string,_rescued_data:string>");
    project.write("in/b", "{\"id\": 2, \"extra\": true}\n");
    String mode = JSON + ", reader_kwargs: {cloudFiles.schemaEvolutionMode: %s}";

    assertThat(text(project.read(mode.formatted("rescue"))))
        .containsExactlyInAnyOrder("1|{\"x\":1}|null", "2|null|{\"extra\":true,\"@b\"}");
    assertThat(text(project.read(mode.formatted("none"))))
        .containsExactlyInAnyOrder("1|{\"x\":1}", "2|null");
    assertThatThrownBy(() -> project.run(mode.formatted("failOnNewColumns")))
        .rootCause()
        .hasMessageContainingAll("in/b", "'extra'", "schemaHints");
    assertThat(
            text(
                project
                    .read(mode.formatted("failOnNewColumns, schemaHints: extra BOOLEAN"))
                    .select("extra")))
        .containsExactlyInAnyOrder("null", "true");
  }

  @Test
  void columnThatCannotBeAddedIsRescuedAfterOneRestart() throws Exception {
    String source = JSON + ", infer_schema: true";
    project.write("in/a", "{\"o\": {\"x\": 1}}\n").read(source, true, true);
    project.write("in/b", "{\"o\": {\"y\": 2}}\n{\"o\": 3}\n");

    assertThat(text(project.run(source)))
        .containsExactlyInAnyOrder(
            "[1]|null", "[null]|{\"o.y\":2,\"@b\"}", "null|{\"o\":3,\"@b\"}");
    assertThat(project.restarts).isEqualTo(1);
  }

  @Test
  void emptyFolderHasNoRowsYetAndAPlanStoresNothing() throws Exception {
    assertThatThrownBy(() -> project.read(CSV, true, true)).isInstanceOf(NoRowsYet.class);
    assertThat(project.read(CSV + ", schema: id INT").count()).isZero();
    project.write("in/a.csv", "id\n");
    assertThatThrownBy(() -> project.read(CSV + ", infer_schema: true", true, true))
        .isInstanceOf(NoRowsYet.class);
    assertThat(project.read(CSV, true, false).columns()).containsExactly("id", "_rescued_data");
    assertThat(project.state()).doesNotExist();

    project.write("checkpoint/files/schema.json", "{\"format\": 2}");
    assertThatThrownBy(() -> project.read(CSV)).hasMessageContaining("version 2");
  }

  @Test
  void globOverAMissingFolderWaitsAndThenKeepsItsRateLimit() throws Exception {
    String source =
        "path: 'in/*/*.csv', as_stream: true, format: csv, schema: id INT, reader_kwargs:"
            + " {cloudFiles.maxBytesPerTrigger: 6b}";
    project
        .read(source, true, true)
        .writeStream()
        .format("noop")
        .trigger(org.apache.spark.sql.streaming.Trigger.AvailableNow())
        .start()
        .awaitTermination();
    project
        .write("in/x/a.csv", "id\n1\n")
        .write("in/y/b.csv", "id\n2\n")
        .write("in/y/c.txt", "id\n3\n")
        .write("in/_sluice/d.csv", "");

    assertThat(text(project.run(source))).containsExactlyInAnyOrder("1|null", "2|null");
    assertThat(project.folder.resolve("checkpoint/commits/1")).exists();
  }

  @Test
  void existingFilesAreSkippedByNameAndACopiedProjectReadsNothingTwice() throws Exception {
    String source = CSV + ", reader_kwargs: {includeExistingFiles: false}";
    project.write("in/before.csv", "id\n0\n").read(source, true, true);
    project.write("in/a.csv", "id\n1\n");
    Files.setLastModifiedTime(project.folder.resolve("in/a.csv"), FileTime.fromMillis(1000));
    project.run(source);
    FileProject copy = new FileProject(directory.resolve("copy"));
    FileUtils.copyDirectory(project.folder.toFile(), copy.folder.toFile());

    assertThat(text(copy.write("in/b.csv", "id\n2\n").run(source).select("id")))
        .containsExactlyInAnyOrder("1", "2");
    assertThatThrownBy(
            () ->
                copy.write("other/a.csv", "id\n3\n").run(source.replace("path: in", "path: other")))
        .hasMessageContainingAll("CHECKPOINT_CONFLICT", "copy/in", "full refresh");
  }

  @ParameterizedTest
  @ValueSource(strings = {"parquet", "orc", "avro"})
  void typedFilesGainColumnsAndHaveOtherTypesRescued(String format) throws Exception {
    String source = "path: in, as_stream: true, format: " + format;
    Path files = directory.resolve("written");
    values("id, at", "(1, TIMESTAMP '2024-01-02 03:04:05.000006')")
        .coalesce(1)
        .write()
        .format(format)
        .save(files.toString());
    FileUtils.copyDirectory(files.toFile(), project.folder.resolve("in").toFile());
    project.read(source, true, true);
    values("id, box", "('2', named_struct('w', 1)), ('x', NULL)")
        .coalesce(1)
        .write()
        .mode("overwrite")
        .format(format)
        .save(files.toString());
    FileUtils.copyDirectory(files.toFile(), project.folder.resolve("in").toFile());

    assertThat(
            text(
                project
                    .run(source)
                    .selectExpr(
                        "id", "string(at)", "box.w", "get_json_object(_rescued_data, '$.id')")))
        .containsExactlyInAnyOrder(
            "1|2024-01-02 03:04:05.000006|null|null", "2|null|1|null", "null|null|null|x");
  }

  @Test
  void xmlKeepsItsZerosAndGainsColumns() throws Exception {

    String source =
        "path: in, as_stream: true, format: xml, infer_schema: true, reader_kwargs: {rowTag: row}";
    project
        .write(
            "in/a.xml",
            "<rows><row id=\"007\"><n>1</n><tag>a</tag><tag>b</tag><box"
                + " w=\"1\"/><box/></row></rows>")
        .read(source, true, true);
    project.write(
        "in/b.xml",
        "<rows><row id=\"8\"><n>x</n><tag>c</tag><note>hi</note><box h=\"5\"/></row></rows>");

    assertThat(
            text(
                project
                    .run(source)
                    .selectExpr(
                        "_id",
                        "n + 1",
                        "array_join(tag, '')",
                        "note",
                        "box[0]._h",
                        "_rescued_data")))
        .containsExactlyInAnyOrder(
            "007|2|ab|null|null|null", "8|null|c|hi|5|{\"n\":\"x\",\"@b.xml\"}");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = ';',
      value = {"text; value; é", "binaryfile; hex(content); FEFF00E9"})
  void textAndBinaryFilesStream(String format, String column, String expected) throws Exception {
    project.write("in/a", "é".getBytes(StandardCharsets.UTF_16));

    assertThat(
            text(
                project.run(
                    "path: in, as_stream: true, format: " + format,
                    column + " AS v",
                    "_metadata.file_name")))
        .containsExactly(expected + "|a");
  }

  @Test
  void declaredSchemaRescuesWhatItHasNoPlaceFor() {
    project.write("in/a.csv", "id,note\n1,\ntwo,late\n");

    assertThat(text(project.read(CSV + ", schema: id INT")))
        .containsExactly("1|null", "null|{\"id\":\"two\",\"note\":\"late\",\"@a.csv\"}");
    assertThat(project.notices).anyMatch(notice -> notice.matches(".*_rescued_data.*: note."));
    assertThat(
            text(
                project.read(
                    CSV + ", schema: id STRING, reader_kwargs: {schemaEvolutionMode: none}")))
        .containsExactly("1", "two");
  }

  @Test
  void filesWithoutAHeaderGainColumnsByPosition() throws Exception {
    String source = CSV + ", has_header: false, reader_kwargs: {schemaHints: _c3 INT}";
    project.write("in/day=1/a.csv", "a,b\n").read(source, true, true);
    project.write("in/day=2/b.csv", "c,d,e,4\n");

    assertThat(text(project.run(source).select("_c0", "_c1", "_c2", "_c3", "day", "_rescued_data")))
        .containsExactlyInAnyOrder("a|b|null|null|1|null", "c|d|e|4|2|null");
  }
}
