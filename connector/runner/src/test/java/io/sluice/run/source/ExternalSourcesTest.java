package io.sluice.run.source;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.ObjectMapper;
import io.sluice.api.CustomSource;
import io.sluice.error.ErrorCode;
import io.sluice.pipeline.SourceSpec;
import io.sluice.testing.TestPipeline;
import io.sluice.testing.TestStream;
import io.sluice.testing.TestTable;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Encoders;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.catalyst.plans.logical.Call;
import org.apache.spark.sql.types.StructType;
import org.junit.jupiter.api.Test;

/** The sources that need no server. */
class ExternalSourcesTest extends ExternalTest {
  /** Gives its arguments as a row, or a stream if it has none. */
  public static final class Echo implements CustomSource {
    @Override
    public Dataset<Row> read(Call call) throws IOException {
      if (call.text("fail").isPresent()) {
        throw new IOException("no route to https://ada:hunter2@host");
      }
      String arguments =
          new ObjectMapper().writeValueAsString(List.of(call.arguments(), call.namedArguments()));
      return call.arguments().isEmpty()
          ? call.session().readStream().format("rate").load()
          : call.session().createDataset(List.of(arguments), Encoders.STRING()).toDF();
    }
  }

  @Test
  void bothShapesOfInlineDataGiveTheSameRows() {
    Dataset<Row> byRow = read("{data: [{id: 1, a b: x}, {ID: 2}, {id: null, a b: \"it's\"}]}");
    Dataset<Row> byColumn =
        read("{type: DATAFRAME, data: {id: [1, 2, null], a b: [x, null, \"it's\"]}}");

    assertThat(byRow.schema())
        .isEqualTo(byColumn.schema())
        .isEqualTo(StructType.fromDDL("id BIGINT, `a b` STRING"));
    assertThat(TestTable.text(byRow))
        .isEqualTo(TestTable.text(byColumn))
        .containsExactly("1 x", "2 null", "null it's");
  }

  @Test
  void inlineValueGetsAnotherTypeThanTextOnlyIfThatKeepsIt() {
    Dataset<Row> rows =
        read(
            """
            {data: {code: [007, 8], long: [12345678901234567890, 1], exact: [0.12345678901234567890, 1], price: [1.5, 2],
              ok: [true, False], answer: [no, yes], day: [2024-02-29, null], at: [2024-01-01T10:00:00+01:00, null], quoted: ['1', '2'],
              none: [null, null], tags: [[1, null], []], who: [{name: a}, {age: 3}]}}\
            """
                .replace("\n", " "));

    assertThat(rows.schema().simpleString())
        .isEqualTo(
            "struct<code:string,long:string,exact:string,price:double,ok:boolean,answer:string,day:date,at:timestamp,quoted:string,none:string,tags:array<bigint>,who:struct<name:string,age:bigint>>");
    assertThat(TestTable.text(rows))
        .containsExactly(
            "007 12345678901234567890 0.12345678901234567890 1.5 true no 2024-02-29 2024-01-01"
                + " 09:00:00 1 null [1, null] {a, null}",
            "8 1 1 2.0 false yes null null 2 null [] {null, 3}");
  }

  @Test
  void schemaTypesInlineDataAndRefusesWhatWouldChange() {
    Dataset<Row> rows =
        read(
            "{schema: 'n INT, p DECIMAL(4,2), m MAP<STRING,INT>, t TIMESTAMP_NTZ, more DATE', data:"
                + " [{p: 1.5, N: 007, m: {a: 1}, t: 2024-01-02}]}");

    assertThat(TestTable.text(rows)).containsExactly("7 1.50 {a -> 1} 2024-01-02 00:00:00 null");
    assertThat(read("{schema: {columns: {id: Int32}}, data: []}").dtypes()).hasSize(1);
    Map.of(
            "n: 1.5",
            "'n' is '1.5', which does not fit INT",
            "p: 1.234",
            "DECIMAL(4,2)",
            "p: 100",
            "DECIMAL(4,2)",
            "n: [1]",
            "a list or map",
            "x: 1",
            "no column 'x'")
        .forEach(
            (row, mention) ->
                assertFails(
                    () -> read("{schema: 'n INT, p DECIMAL(4,2)', data: [{%s}]}".formatted(row)),
                    ErrorCode.VALUE_INVALID,
                    "pipeline.yaml:4",
                    mention));
  }

  @Test
  void dataSourceIsFoundByItsShortNameOrItsClass() {
    new TestPipeline(lake.resolve("project")).write("in/a.txt", "1;x\n");
    SourceSpec rate =
        declare(
            "{format: rate-micro-batch, as_stream: true, selects: [value AS id], reader_kwargs:"
                + " {rowsPerBatch: 2}}");

    TestStream.run(TestStream.in(lake).writer(read(rate, true, true), table.write()));

    assertThat(table.ids()).containsExactly(0, 1);
    assertThat(
            TestTable.text(
                read(
                    "{format: org.apache.spark.sql.execution.datasources.csv.CSVFileFormat, path:"
                        + " in, schema: 'id INT, s STRING', reader_kwargs: {sep: ;}}")))
        .containsExactly("1 x");
    assertThat(read("{format: pipeline, path: '%s'}".formatted(table.path())).columns())
        .containsExactly("id");
    assertFails(
        () -> read(rate, false, false), ErrorCode.SOURCE_FAILED, "cannot be read as a batch");
  }

  @Test
  void customSourceGetsItsArgumentsAndMustGiveTheKindOfFrameAskedFor() {
    String echo = Echo.class.getName();

    String call =
        "{func_name: %s, func_args: [007, [1, '1', 1.5, null]], func_kwargs: {a: {b: true}}}";
    assertThat(TestTable.text(read("{custom_reader: %s}".formatted(call.formatted(echo)))))
        .containsExactly("[[\"007\",[1,\"1\",1.5,null]],{\"a\":{\"b\":true}}]");
    assertThat(read("{custom_reader: %s, as_stream: true}".formatted(echo)).isStreaming()).isTrue();
    assertFails(
        () -> read("{custom_reader: %s}".formatted(echo)),
        ErrorCode.SOURCE_FAILED,
        "asked for a batch, and gave a stream");
    assertFails(
        () ->
            read("{custom_reader: {func_name: %s, func_kwargs: {fail: hunter2}}}".formatted(echo)),
        ErrorCode.SOURCE_FAILED,
        echo,
        "no route");
  }

  @Test
  void missingDriverIsNamed() {
    String source =
        "{format: jdbc, reader_kwargs: {url: 'jdbc:%s:file?password=hunter2', dbtable: t}}";

    assertFails(
        () -> read(source.formatted("sqlite")),
        ErrorCode.CONNECTOR_MISSING,
        "--packages org.xerial:sqlite-jdbc:");
    assertFails(() -> read(source.formatted("acme")), ErrorCode.CONNECTOR_MISSING, "--jars");
  }
}
