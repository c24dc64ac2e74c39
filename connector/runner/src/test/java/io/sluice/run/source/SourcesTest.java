package io.sluice.run.source;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.sluice.pipeline.PipelineSpec;
import io.sluice.run.exec.NodeFrames;
import io.sluice.testing.TestPipeline;
import io.sluice.testing.TestSpark;
import java.nio.file.Path;
import java.util.List;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class SourcesTest {
  private TestPipeline project;

  @BeforeEach
  void createProject(@TempDir Path directory) {
    project = new TestPipeline(directory.resolve("a [folder] {of} 100%"));
  }

  @ParameterizedTest
  @ValueSource(
      strings = {"has_header: true", "infer_schema: true", "schema: 'sku STRING, BIN INT'"})
  void csvColumnsMatchByNameDespiteOrderAndByteOrderMark(String setting) {
    project.write("in/1.csv", "\uFEFF\"sku\",bin\nbolt,1\n");
    project.write("in/2 [b].csv", "bin,SKU\n2,nut\n");
    project.write("in/3.csv", "");

    Dataset<Row> rows = read("path: in, format: csv, " + setting);

    assertThat(rows.columns()[0]).isEqualTo("sku");
    assertThat(text(rows)).containsExactlyInAnyOrder("bolt|1", "nut|2");
  }

  @Test
  void multiLineCsvMatchesByNameDespiteByteOrderMark(@TempDir Path plainFolder) {
    project = new TestPipeline(plainFolder);
    project.write("in/1.csv", "\uFEFF\"sku\",bin\n\"hex\nbolt\",1\n");
    project.write("in/2.csv", "\uFEFFbin,sku\n2,nut\n");

    Dataset<Row> rows = read("path: in, format: csv, reader_kwargs: {multiLine: true}");

    assertThat(rows.columns()).containsExactly("sku", "bin");
    assertThat(text(rows)).containsExactlyInAnyOrder("hex\nbolt|1", "nut|2");
  }

  @Test
  void csvTypesAreInferredOverAllFilesAndPartitionsKept() {
    project.write("in/day=1/a.csv", "# note\ncode;unit.cost\n7;\n");
    project.write("in/day=2/a.csv", "# note\nunit.cost;code;extra\n2.5;x7;true\n");

    Dataset<Row> rows =
        read("path: in, format: csv, infer_schema: true, reader_kwargs: {sep: ;, comment: '#'}");

    assertThat(rows.schema().simpleString())
        .isEqualTo("struct<code:string,unit.cost:double,day:int,extra:boolean>");
    assertThat(text(rows)).containsExactlyInAnyOrder("7|null|1|null", "x7|2.5|2|true");
  }

  @Test
  void schemaColumnThatNoHeaderHasIsRefused() {
    project.write("a.csv", "sku\nbolt\n");

    assertThatThrownBy(() -> read("path: '*.csv', format: csv, schema: skew STRING"))
        .hasMessageContaining("pipeline.yaml:3")
        .hasMessageContaining("column 'skew', but no file's header does");
  }

  @Test
  void csvWithoutHeaderAndBothKindsOfJsonAreRead() {
    project.write("a.csv", "1,x\n");
    project.write("a.json", "[\n{\"id\": 1},\n{\"id\": 2}\n]");
    project.write("a.jsonl", "{\"id\": 3}\n{\"id\": 4}\n");

    assertThat(text(read("path: a.csv, format: csv, has_header: false"))).containsExactly("1|x");
    assertThat(text(read("path: a.json, format: JSON"))).containsExactly("1", "2");
    assertThat(text(read("path: a.jsonl, format: ndjson"))).containsExactly("3", "4");
  }

  @Test
  void shapingAppliesInOrder() {
    project.write("a.csv", "a,b,c\n1,x,p\n1,x,q\n2,y,r\n");

    Dataset<Row> rows =
        read(
            "path: a.csv, format: csv, filter: c <> 'r', selects: {a: a, upper(b): b, c: c},"
                + " renames: {a: b, b: a}, drops: [c, absent], drop_duplicates: true");

    assertThat(rows.columns()).containsExactly("b", "a");
    assertThat(text(rows)).containsExactly("1|X");
    assertThatThrownBy(() -> read("path: a.csv, format: csv, renames: {z: y}"))
        .hasMessageContaining("no column 'z' to rename");
  }

  @ParameterizedTest
  @ValueSource(strings = {"true", "false"})
  void csvColumnThatIsAlsoAPartitionIsRefused(boolean header) {
    project.write("in/origin=EWR/a.csv", (header ? "origin,dest,n\n" : "") + "EWR,IAH,1\n");
    String source =
        "path: in, format: csv, schema: 'origin STRING, dest STRING, n INT', has_header: " + header;

    assertThatThrownBy(() -> read(source)).hasMessageContaining("'origin' is both in the files");
    assertThat(text(read(source + ", reader_kwargs: {recursiveFileLookup: true}")))
        .containsExactly("EWR|IAH|1");
  }

  @ParameterizedTest
  @ValueSource(strings = {"true", "false"})
  void standardCsvQuotingIsRead(boolean header) {
    project.write(
        "a.csv",
        (header ? "id,note,n\n" : "") + "1,\"say \"\"hi\"\", ok\",5\n2,\"a\nb\",6\n3,\"c:\\\",7\n");

    Dataset<Row> rows = read("path: a.csv, format: csv, infer_schema: true, has_header: " + header);

    assertThat(text(rows)).containsExactly("1|say \"hi\", ok|5", "2|a\nb|6", "3|c:\\|7");
    assertThat(rows.schema().fields()[2].dataType().simpleString()).isEqualTo("int");
  }

  @Test
  void csvMayMixLineEndingsAndReaderOptionsWin() {
    project.write("mixed.csv", "a,b\n1,x\r\n2,y\n");
    project.write("own.csv", "a\n\"x\\\"y\"\n\"open\nnext\n");

    assertThat(text(read("path: mixed.csv, format: csv"))).containsExactly("1|x", "2|y");
    assertThat(
            text(
                read(
                    "path: own.csv, format: csv, reader_kwargs: {escape: '\\', multiLine: false}")))
        .containsExactly("x\"y", "open", "next");
  }

  @Test
  void byteOrderMarkNeverJoinsAValue() {
    project.write("plain.csv", "\uFEFF1,x\n");
    project.write("broken.csv", "\uFEFF1,\"x\ny\"\n");

    assertThat(text(read("path: plain.csv, format: csv, has_header: false")))
        .containsExactly("1|x");
    assertThat(text(read("path: broken.csv, format: csv, has_header: false")))
        .containsExactly("1|x\ny");
  }

  @Test
  void jsonThatGoesOnAfterItsFirstValueIsReadWhole() {
    project.write("a.json", "{\"id\": 1}\n{\"id\": 2}\n");

    assertThat(text(read("path: a.json, format: json"))).containsExactly("1", "2");
    assertThat(text(read("path: a.json, format: json, reader_kwargs: {multiLine: true}")))
        .containsExactly("1", "2");
  }

  @ParameterizedTest
  @ValueSource(strings = {"csv", "jsonl"})
  void skippedSubfolderIsRefused(String format) {
    project.write("in/2024/a", format.equals("csv") ? "id\n1\n" : "{\"id\": 1}\n");
    String source = "path: in, schema: id INT, format: " + format;

    assertThatThrownBy(() -> read(source))
        .hasMessageContaining("in/2024/a")
        .hasMessageContaining("recursiveFileLookup");
    assertThat(text(read(source + ", reader_kwargs: {recursiveFileLookup: true}")))
        .containsExactly("1");
    assertThat(text(read(source + ", reader_kwargs: {recursiveFileLookup: false}"))).isEmpty();
  }

  @Test
  void fileBesidePartitionFoldersIsRefused() {
    project.write("in/day=1/a.csv", "id\n1\n");
    project.write("in/b.csv", "id\n2\n");

    assertThatThrownBy(() -> read("path: in, format: csv")).hasMessageContaining("in/b.csv");
  }

  private Dataset<Row> read(String source) {
    PipelineSpec pipeline = project.withNodes("- {name: a, source: {%s}}".formatted(source));
    return new NodeFrames(TestSpark.session(), pipeline, NodeFrames.Reading.only(notice -> {}))
        .output(pipeline.node("a"), false);
  }

  private static List<String> text(Dataset<Row> rows) {
    return rows.collectAsList().stream().map(row -> row.mkString("|")).toList();
  }
}
