package io.sluice.source;

import static io.sluice.source.Reading.assertFails;
import static io.sluice.source.Reading.read;
import static io.sluice.source.Reading.scan;
import static io.sluice.source.Reading.stream;
import static io.sluice.testing.TestSpark.values;
import static io.sluice.testing.TestTable.text;
import static org.assertj.core.api.Assertions.assertThat;

import io.sluice.error.ErrorCode;
import io.sluice.options.FormatOptions;
import io.sluice.options.ReadParser;
import io.sluice.options.ReadRequest;
import io.sluice.source.Reading.Scan;
import io.sluice.spec.Format;
import io.sluice.spec.ReadSpec;
import io.sluice.spec.TableDirectory;
import io.sluice.spec.TargetSpec;
import io.sluice.testing.TableTest;
import io.sluice.testing.TestSpark;
import io.sluice.testing.TestTable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.attribute.FileTime;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;
import org.apache.spark.sql.DataFrameReader;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.types.StructType;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

@Tag("slow")
class ReadTest extends TableTest {
  private static final String WRITER = "shared.writer_id";

  @Test
  void aWriterReadsItsOwnFilesAndOnlyTheColumnsAndPartitionsAskedFor() {
    table
        .writer("east")
        .partitionBy("day")
        .append(values("id, note, day", "(1, 'a', 1), (2, 'b', 2)").coalesce(1));
    table.writer("sales.west").append(values("id, note, day", "(3, 'c', 1)"));

    assertThat(text(read(table))).containsExactly("east 1 a 1", "east 2 b 2", "sales.west 3 c 1");
    assertThat(scan(read(table, "SHARED.Writer_Id", "east")))
        .isEqualTo(
            new Scan(List.of("1 a 1", "2 b 2"), 2, List.of("_pipeline_writer", "id", "note")));
    assertThat(scan(read(table, WRITER, "east").where("day = 1").select("id")))
        .isEqualTo(new Scan(List.of("1"), 1, List.of("_pipeline_writer", "id")));
    assertThat(scan(read(table).where("id = 3").select("id")))
        .isEqualTo(new Scan(List.of("3"), 1, List.of("id")));
    assertThat(text(read(table, "shared", "true", "pipeline_name", "sales", "node_name", "west")))
        .containsExactly("3 c 1");
    assertThat(read(table, "shared", "true").columns()).contains("_pipeline_writer");
    Dataset<Row> east = read(table, WRITER, "east").select("id");
    assertThat(text(east.join(east, "id"))).containsExactly("1", "2");

    assertFails(
        ErrorCode.SHARING_CONFLICT,
        () -> read(table, WRITER, "east", "shared.column", "note"),
        "Cannot read",
        "'_pipeline_writer'");
    assertFails(ErrorCode.SHARING_CONFLICT, () -> read(table, "shared.where", "id = 1"), "column");
  }

  @Test
  void timeTravelTakesOwnershipFromThatVersion() {
    table.write().append(1, 11);
    table.write(WRITER, "a", "shared.where", "id < 10").append(2);
    table.write(WRITER, "b", "shared.where", "id > 0 AND id < 20").append(12);
    table.write(WRITER, "a", "shared.where", "id >= 20").overwrite(21);

    assertThat(text(read(table, WRITER, "a"))).containsExactly("21");
    assertThat(text(read(table, WRITER, "a", "versionAsOf", "2"))).containsExactly("1", "2");
    assertThat(
            text(read(table, "shared.where", "ID>0 and ID<20", "reader_kwargs.versionAsOf", "2")))
        .containsExactly("11", "12");
    assertThat(text(read(table, WRITER, "b", "versionAsOf", "1"))).isEmpty();
    assertFails(
        ErrorCode.SHARING_CONFLICT,
        () -> read(table, WRITER, "a", "versionAsOf", "0"),
        "not shared");
    assertFails(
        ErrorCode.SHARING_CONFLICT,
        () -> read(table, WRITER, "a", "shared.where", "id < 0"),
        "owns 'id >= 20'");
    assertFails(
        ErrorCode.EXPRESSION_INVALID,
        () -> read(table, "shared.where", "absent = 1"),
        "Cannot read");
    assertFails(ErrorCode.SHARING_CONFLICT, () -> stream(table, WRITER, "c"), "has not written");
    assertFails(
        ErrorCode.SHARING_CONFLICT,
        () -> stream(table, "shared.where", "id < 0"),
        "has not written");
  }

  @Test
  void aLaktoryTableIsReadByWriterByTimeAndAsAChangeFeed() throws IOException {
    values("_laktory_writer, id", "('east', 1), ('west', 2)")
        .write()
        .format("delta")
        .option("delta.enableChangeDataFeed", true)
        .save(table.path());
    Instant created = Instant.now().minus(Duration.ofDays(2));
    Files.setLastModifiedTime(
        table.folder().resolve("_delta_log/00000000000000000000.json"), FileTime.from(created));
    table.writer("east").overwrite(3);

    assertThat(
            text(read(table, WRITER, "east", "timestampAsOf", created.plusSeconds(60).toString())))
        .containsExactly("1");
    String[] feed = {WRITER, "east", "readChangeFeed", "true", "startingVersion", "1"};
    assertThat(text(read(table, feed).select("id", "_change_type")))
        .containsExactly("1 delete", "3 insert");
    assertThat(
            new Reading.Consumer(lake.resolve("checkpoint"))
                .drain(stream(table, feed).select("id", "_change_type")))
        .containsExactly("1 delete", "3 insert");
  }

  @Test
  void fileSystemOptionsReachTheStorage() {
    table.writer("east").append(1);
    TestTable mounted = new TestTable("mounted:", table.folder(), Map.of());
    String[] options = {
      WRITER,
      "east",
      "fs.mounted.impl",
      Mounted.class.getName(),
      "fs.mounted.impl.disable.cache",
      "true"
    };

    assertThat(text(read(mounted, options))).containsExactly("1");
    assertThat(new Reading.Consumer(lake.resolve("checkpoint")).drain(stream(mounted, options)))
        .containsExactly("1");
  }

  /** The local disk, under a scheme that the session does not know. */
  public static final class Mounted extends org.apache.hadoop.fs.RawLocalFileSystem {
    @Override
    public java.net.URI getUri() {
      return java.net.URI.create("mounted:///");
    }
  }

  @Test
  void aMissingTableIsRefused() {
    assertFails(ErrorCode.TARGET_MISSING, () -> read(table), "Cannot read '" + table.path());
    assertFails(ErrorCode.TARGET_MISSING, () -> stream(table, WRITER, "east"));
    assertFails(ErrorCode.TARGET_MISSING, () -> read(TestTable.local(lake)));
    assertThat(table.folder()).doesNotExist();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
          read   | versionAsOff=1                   | OPTION_UNKNOWN    | 'versionAsOf'
          read   | shared.writer=a                  | OPTION_UNKNOWN    | 'shared.writer_id'
          read   | reader_kwargs.versionAs=1        | OPTION_UNKNOWN    | 'reader_kwargs.versionAsOf'
          read   | format=csv,headr=true            | OPTION_UNKNOWN    | 'header'
          read   | mode=append                      | OPTION_CONFLICT   | 'mode' is for writes
          read   | expect.positive=id               | OPTION_CONFLICT   | 'expect.positive' is for writes
          read   | format=csv,compression=gzip      | OPTION_CONFLICT   | 'compression' is for writes
          read   | format=csv,versionAsOf=1         | OPTION_CONFLICT   | is for Delta tables
          read   | format=csv,latestFirst=true      | OPTION_CONFLICT   | does not apply to read
          read   | format=csv,shared.writer_id=a    | UNSUPPORTED       | cannot be shared
          read   | format=kafka                     | OPTION_INVALID    | 'format'
          read   | table_name=orders                | OPTION_CONFLICT       | both path and table_name
          read   | pipeline_view_name=v             | OPTION_CONFLICT   | one target
          read   | as_stream=true                   | OPTION_CONFLICT   | the call is read
          stream | as_stream=false                  | OPTION_CONFLICT   | the call is readStream
          read   | maxFilesPerTrigger=1             | OPTION_CONFLICT   | does not apply to read
          stream | versionAsOf=1                    | OPTION_CONFLICT   | does not apply to readStream
          stream | maxFilesPerTrigger=0             | OPTION_INVALID    | 1 or more
          read   | startingVersion=1                | OPTION_CONFLICT   | readChangeFeed
          read   | versionAsOf=1,timestampAsOf=2020 | OPTION_CONFLICT   | Keep one
          read   | shared=false,shared.writer_id=a  | OPTION_CONFLICT   | shared is false
          read   | shared=true,node_name=a          | WRITER_ID_MISSING | pipeline_name
          """)
  @Tag("quick")
  void badOptionsAreRefused(String call, String options, ErrorCode code, String mention) {
    String[] pairs = options.split("[=,]");
    assertFails(
        code,
        call.equals("read") ? () -> read(table, pairs) : () -> stream(table, pairs),
        "Cannot read",
        mention);
  }

  @Test
  void aReadHasOneTargetAndNoSchemaOfItsOwn() {
    Supplier<DataFrameReader> reader = () -> TestSpark.session().read().format("pipeline");

    assertFails(ErrorCode.OPTION_MISSING, () -> reader.get().load(), "no target");
    assertFails(ErrorCode.OPTION_CONFLICT, () -> reader.get().load("a", "b"), "several paths");
    assertFails(
        ErrorCode.OPTION_CONFLICT,
        () -> reader.get().schema("id INT").load(table.path()),
        "schema");
  }

  @Test
  void aFileFormatGetsItsOwnOptionsUnderSparksNames() {
    Map<String, String> options =
        Reading.pairs(
            "format",
            "CSV",
            "HEADER",
            "true",
            "reader_kwargs.sep",
            ";",
            "mode",
            "FAILFAST",
            "fs.a",
            "b");

    assertThat(
            ReadParser.parse(
                new ReadRequest(
                    options, List.of("/in"), Optional.of(StructType.fromDDL("id INT")), false),
                TableDirectory.NONE))
        .isEqualTo(
            new ReadSpec.Folder(
                TargetSpec.at("/in", Format.CSV, Map.of("fs.a", "b")),
                Map.of("header", "true", "sep", ";", "mode", "FAILFAST")));
    for (Format format :
        List.of(Format.PARQUET, Format.JSON, Format.JSONL, Format.ORC, Format.AVRO, Format.TEXT)) {
      assertThat(FormatOptions.readKeys(format))
          .contains("pathGlobFilter", "ignoreCorruptFiles")
          .doesNotContain("compression");
    }
  }

  @Test
  @Tag("quick")
  void aTemporaryViewCanUseTheFormat() {
    table.writer("east").append(1);
    table.writer("west").append(2);
    SparkSession own = TestSpark.session().newSession();

    own.sql(
        "CREATE TEMPORARY VIEW east USING pipeline OPTIONS (path '%s', shared.writer_id 'east')"
            .formatted(table.path()));

    assertThat(TestTable.text(own.table("east"))).containsExactly("1");
  }

  @Test
  void aViewOfFilesFollowsAnOverwriteThatReordersThem() {
    table.write("format", "csv").overwrite(values("a, b", "('x', 'y')"));
    Reading.define("reordered", read(table, "format", "csv").select("a"));

    table.write("format", "csv").overwrite(values("b, a", "('y2', 'x2')"));

    assertThat(TestTable.text(TestSpark.session().table("live.reordered"))).containsExactly("x2");
    TestSpark.session().sql("DROP VIEW live.reordered");
  }

  @Test
  void aPredicatesChangeFeedCannotBeStreamed() {
    table
        .writer("low")
        .with("shared.where", "id < 5", "delta.enableChangeDataFeed", "true")
        .append(1);

    assertFails(
        ErrorCode.UNSUPPORTED,
        () -> stream(table, "shared.writer_id", "low", "readChangeFeed", "true"),
        "whole feed");
  }
}
