package io.sluice.run.source;

import static io.sluice.run.source.FileProject.text;
import static io.sluice.testing.TestSpark.session;
import static io.sluice.testing.TestSpark.values;
import static io.sluice.testing.TestSpark.withSetting;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.zip.GZIPOutputStream;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Files as people save them, read as a batch. */
class SavedFilesTest {
  private static final String CLEAN = "id,name,price\n007,Zoë €,1.5\n12,\"a,b;c\nd\",2\n";
  private static final String TYPED = "path: in, format: csv, infer_schema: true";

  private FileProject project;

  @BeforeEach
  void createProject(@TempDir Path directory) {
    project = new FileProject(directory);
  }

  @Test
  void everyWayOfSavingGivesTheCleanTable() throws IOException {
    Map<String, String> saved =
        new TreeMap<>(
            Map.of(
                "a-clean",
                CLEAN,
                "bom",
                "\uFEFF" + CLEAN,
                "crlf",
                CLEAN.replace("\n", "\r\n"),
                "cr",
                CLEAN.replace("\n", "\r"),
                "sep-line",
                "sep=;\n" + separated(";"),
                "title",
                "Price list, March\n\n" + separated(";"),
                "short-title",
                "Prices\n,,\n" + CLEAN,
                "empty-rows",
                CLEAN.replace("1.5\n", "1.5\n\n  \n,,\n") + ",,\n",
                "names",
                CLEAN.replace("id,name,price", " ID ,Name\u00A0,PRICE"),
                "spaced",
                CLEAN.replaceAll(",(?!b)", ", ")));
    saved.putAll(
        Map.of(
            "tab",
            separated("\t"),
            "pipe",
            separated("|"),
            "trailing",
            CLEAN.replaceAll("(?<!c)\n", ",\n")));
    saved.forEach((name, text) -> project.write("in/" + name + ".csv", text));
    for (String charset : List.of("UTF-16", "X-UTF-32BE-BOM", "x-UTF-16LE-BOM", "X-UTF-32LE-BOM")) {
      project.write("in/z-" + charset + ".csv", CLEAN.getBytes(Charset.forName(charset)));
    }
    ByteArrayOutputStream packed = new ByteArrayOutputStream();
    try (GZIPOutputStream zip = new GZIPOutputStream(packed)) {
      zip.write(separated(";").getBytes(StandardCharsets.UTF_16));
    }
    project.write("in/zipped.csv.gz", packed.toByteArray());

    Dataset<Row> rows = project.read(TYPED);

    assertThat(rows.schema().simpleString())
        .isEqualTo("struct<id:string,name:string,price:double>");
    assertThat(
            text(rows).stream().collect(Collectors.groupingBy(row -> row, Collectors.counting())))
        .isEqualTo(Map.of("007|Zoë €|1.5", 18L, "12|a,b;c\nd|2.0", 18L));
    assertThat(String.join("\n", project.notices))
        .contains(
            "'crlf.csv'",
            "CRLF",
            "'sep=' line",
            "separator ';'",
            "separator tab",
            "title above the header on line 3",
            "quoted line breaks",
            "rows of separators");
  }

  private static String separated(String separator) {
    return CLEAN.replaceAll(",(?!b)", separator);
  }

  @Test
  void cleanFilesAreTakenAsTheyAre() {
    assertThat(project.csvColumns("tags\na|b\nc;d\n", "")).containsExactly("tags");
    assertThat(project.csvColumns(",name\n0,x\n1,y\n", "")).containsExactly("_c0", "name");
    assertThat(project.csvColumns("a,b,c,d,e\n1,,,,\n2,x,y,z,w\n", "")).hasSize(5).startsWith("a");
    assertThat(project.csvColumns("region,2023,2024\nnorth,1,2\n", ""))
        .containsExactly("region", "2023", "2024");
    assertThat(project.notices).isEmpty();
    assertThat(project.csvColumns("a,A,b\n1,2,3\n", "")).containsExactly("a", "A_2", "b");
  }

  @Test
  void explicitOptionsWin() throws IOException {
    assertThat(project.csvColumns("a|b\n1|2\n", "sep: ','")).containsExactly("a|b");
    assertThat(project.csvColumns("Prices,\na,b\n1,2\n", "skipRows: 0"))
        .containsExactly("Prices", "_c1");
    assertThat(project.csvColumns("x,y\na,b\n1,2\n", "skipRows: 1")).containsExactly("a", "b");
    project.write("in/a.csv", "город\nМосква\n".getBytes(Charset.forName("windows-1251")));
    assertThatThrownBy(() -> project.read(TYPED)).hasMessageContainingAll("a.csv", "encoding");
    assertThat(text(project.read(TYPED + ", reader_kwargs: {encoding: windows-1251}")))
        .containsExactly("Москва");
  }

  @Test
  void ambiguousValuesStayTextUntilAnOptionSettlesThem() {
    project.write(
        "in/a.csv",
        "day;sum;id;phone;n;at\n"
            + "01/02/2024;1,234;12345678901234567890;+4712;3000000000;2024-01-02 03:04:05\n"
            + "03/04/2024;1.000,5;1;+4713;1;2024-01-03\n");

    assertThat(project.read(TYPED).schema().simpleString())
        .isEqualTo("struct<day:string,sum:string,id:string,phone:string,n:bigint,at:timestamp>");
    assertThat(project.notices)
        .anyMatch(notice -> notice.matches("Column 'day'.*01/02/2024.*a.csv.*dateFormat.*"))
        .anyMatch(notice -> notice.matches("Column 'sum'.*1,234.*a.csv.*decimalSeparator.*"))
        .hasSize(3);
    assertThat(
            text(
                project
                    .read(
                        TYPED
                            + ", reader_kwargs: {dateFormat: dd/MM/yyyy, decimalSeparator: ',',"
                            + " thousandsSeparator: .}")
                    .select("day", "sum", "id")))
        .containsExactly("2024-02-01|1.234|12345678901234567890", "2024-04-03|1000.5|1");
    assertThatThrownBy(
            () -> project.read("path: in, format: csv, schema: 'sum DECIMAL(9, 3)'").collect())
        .rootCause()
        .hasMessageContainingAll(
            "a.csv", "line 2", "'sum'", "1,234", "decimalSeparator", "rescuedDataColumn");
    assertThatThrownBy(() -> project.csvColumns("a,b;c\n1,5;2\n", ""))
        .hasMessageContainingAll("a.csv", "could be ',' or ';'", "sep");
  }

  @Test
  void oddRowsAreKeptAndPointedOut() {
    project.write("in/a.csv", "id,price,day\n1,n/a,1 Mar 2024\n2,5\n3,6,\nTotal,11,\n");

    assertThatThrownBy(() -> project.read(TYPED))
        .hasMessageContainingAll("line 5", "row of totals", "skipFooter");
    assertThat(project.read(TYPED + ", reader_kwargs: {skipFooter: 0}").count()).isEqualTo(4);
    assertThat(String.join("\n", project.notices))
        .contains("too few values", "'n/a' in 'a.csv' is unlike", "Set dateFormat");
  }

  @Test
  void whatDoesNotFitIsRescuedWithItsFile() {
    project.write(
        "in/a.csv",
        "n,d,x,day\n"
            + "1,1.005,1d,45352\n"
            + "2,\"open,1,2024-01-02\n"
            + " 3 ,1.5,1e3,2024/1/2,more\n"
            + "4,,\"5\"\n");
    String source =
        "path: in, format: csv, schema: 'n INT, d DECIMAL(5, 2), x DOUBLE, day DATE',"
            + " reader_kwargs: ";

    assertThat(text(project.read(source + "{rescuedDataColumn: rest}")))
        .containsExactly(
            "1|null|null|null|{\"d\":\"1.005\",\"x\":\"1d\",\"day\":\"45352\",\"@a.csv\"}",
            "null|null|null|null|{\"_corrupt_record\":\"2,\\\"open,1,2024-01-02\",\"@a.csv\"}",
            "3|1.50|1000.0|2024-01-02|{\"_c4\":\"more\",\"@a.csv\"}",
            "4|null|5.0|null|null");
    assertThat(project.read(source + "{mode: PERMISSIVE}").collectAsList()).hasSize(4);
    assertThat(project.read(source + "{mode: DROPMALFORMED}").count()).isZero();
    assertThatThrownBy(() -> project.read("path: in, format: csv").collect())
        .rootCause()
        .hasMessageContainingAll("line 3", "quote that is not closed");
  }

  @Test
  void quotesMayBeEscapedAsSparkWritesThem() {
    project.write("in/a.csv", "a,b\n\"say \\\"hi\\\", ok\",5\" pipe\n\"Weird\" Al,\"x\"\"y\"\n");

    assertThat(text(project.read(TYPED)))
        .containsExactly("say \"hi\", ok|5\" pipe", "\"Weird\" Al|x\"y");
  }

  @Test
  void splitFilesGiveEachRowOnce() {
    List<String> values =
        IntStream.range(0, 4000)
            .mapToObj(
                id -> id + "|" + (id % 3 == 0 ? "é\nsecond, line\n\nend" : "plain text, longer"))
            .toList();
    project.write(
        "a.csv",
        values.stream()
            .map(row -> row.replace("|", ",\"") + "\"\r\n")
            .collect(Collectors.joining("", "Title\r\n\r\nid,note\r\n", "")));
    project.write(
        "a.jsonl",
        IntStream.range(0, 4000)
            .mapToObj("{\"id\": %d, \"é\": \"ééé\"}\r\n"::formatted)
            .collect(Collectors.joining()));
    project.write("rows.csv", "a,b\n1,\"" + "2,3\n".repeat(9000) + "\"\n");

    withSetting(
        "spark.sql.files.maxPartitionBytes",
        "17001",
        () -> {
          assertThat(text(project.read("path: a.csv, format: csv")))
              .containsExactlyInAnyOrderElementsOf(values);
          assertThat(
                  text(
                      project
                          .read("path: a.jsonl, format: jsonl")
                          .selectExpr("count(*)", "count(DISTINCT id)")))
              .containsExactly("4000|4000");
          assertThat(project.read("path: a.jsonl, format: text").count()).isEqualTo(4000);
          assertThatThrownBy(() -> project.read("path: rows.csv, format: csv").collect())
              .rootCause()
              .hasMessageContaining("multiLine: true");
          assertThat(
                  project
                      .read("path: rows.csv, format: csv, reader_kwargs: {multiLine: true}")
                      .count())
              .isEqualTo(1);
        });
  }

  @Test
  void manyFilesAreSurveyedByTasks() {
    IntStream.range(10, 50)
        .forEach(
            id ->
                project.write(
                    "in/" + id + ".csv", id < 49 ? "n;m\n1;2\n" : "m,day\n1.5,1.2.2024\n"));

    assertThat(project.read(TYPED).schema().simpleString())
        .isEqualTo("struct<n:int,m:double,day:string>");
    assertThat(project.notices)
        .hasSize(2)
        .contains("Detected in '10.csv' and 38 more: the separator ';'.");
  }

  @Test
  void namesThatDeltaRefusesReachATableAndCanStillBeSelected() {
    project
        .write("a.csv", "sku,Unit Price (EUR)\nx,2\n")
        .write("a.json", "{\"a b\": [{\"c=d\": 1}]}");
    String table = project.folder.resolve("out").toString();
    Dataset<Row> rows = project.read("path: a.csv, format: csv");

    rows.crossJoin(project.read("path: a.json, format: json"))
        .write()
        .format("pipeline")
        .save(table);

    assertThat(session().read().format("delta").load(table).toJSON().collectAsList())
        .containsExactly("{\"sku\":\"x\",\"Unit_Price_EUR\":\"2\",\"a_b\":[{\"c_d\":1}]}");
    assertThat(project.notices)
        .contains("Renamed for Delta: 'Unit Price (EUR)' to Unit_Price_EUR.");
    assertThat(text(rows.selectExpr("`Unit Price (EUR)`", "_metadata.file_name")))
        .containsExactly("2|a.csv");
    rows.where("`Unit Price (EUR)` > 1").createOrReplaceTempView("prices");
    assertThat(
            text(
                session()
                    .sql(
                        "SELECT *, p.`unit price (eur)` AS price, _metadata.file_name FROM"
                            + " prices p")))
        .containsExactly("x|2|2|a.csv");
    assertThat(
            text(
                session()
                    .sql(
                        "WITH w AS (SELECT b._metadata.file_size FROM prices a JOIN prices b ON"
                            + " a.sku = b.sku) SELECT * FROM w")))
        .containsExactly("25");
    session().catalog().dropTempView("prices");
    assertThat(
            project.read("path: a.csv, format: csv, renames: {Unit Price (EUR): price}").columns())
        .contains("Unit Price (EUR)");
    assertThat(
            project
                .read("path: a.csv, format: csv, reader_kwargs: {keepColumnNames: true}")
                .columns())
        .contains("Unit Price (EUR)");
  }

  @Test
  void foldersKeepTheirZerosAndHiddenOnesAreNotRead() {
    project.write("in/shop=007/a.csv", "id\n1\n").write("in/_sluice/staging/b.csv", "id\n2\n");

    assertThat(text(project.read("path: in, format: csv"))).containsExactly("1|007");
    assertThat(
            text(
                project.read(
                    "path: in/*, format: csv, reader_kwargs: {recursiveFileLookup: true}")))
        .containsExactly("1");
  }

  @Test
  void parquetFilesKeepAllTheirColumns() {
    String folder = project.folder.resolve("in").toString();
    values("a", "(1)").coalesce(1).write().parquet(folder);
    values("a, b", "(2, 'x')").coalesce(1).write().mode("append").parquet(folder);
    assertThat(text(project.read("path: in, format: parquet")))
        .containsExactlyInAnyOrder("1|null", "2|x");

    values("a", "(3000000000)").coalesce(1).write().mode("append").parquet(folder);
    assertThat(text(project.read("path: in, format: parquet")))
        .containsExactlyInAnyOrder("1|null", "2|x", "3000000000|null");
  }
}
