package io.sluice.datafile;

import static io.sluice.testing.TestSpark.session;
import static io.sluice.testing.TestSpark.withSetting;
import static org.assertj.core.api.Assertions.assertThat;

import io.sluice.catalyst.Sessions;
import io.sluice.testing.TableTest;
import io.sluice.testing.TestTable;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.UUID;
import java.util.stream.IntStream;
import org.apache.hadoop.conf.Configuration;
import org.apache.parquet.hadoop.ParquetFileReader;
import org.apache.parquet.hadoop.metadata.BlockMetaData;
import org.apache.parquet.io.LocalInputFile;
import org.apache.spark.sql.DataFrameWriter;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.types.StructType;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

@Tag("slow")
class ColumnarParquetTest extends TableTest {
  private static final long SEED = Long.getLong("seed", 7);

  /** Each is made of a random number r, and the row's number id. */
  private static final List<String> FLAT =
      List.of(
          "r % 2 = 0",
          "CAST(r % 128 AS TINYINT)",
          "CAST(r % 32768 AS SMALLINT)",
          "CAST(r % 50 AS INT)",
          "r",
          "CAST(elt(CAST(pmod(r, 5) + 1 AS INT), 'NaN', '-0.0', '0.0', '-Infinity', CAST(r AS"
              + " STRING)) AS FLOAT)",
          "IF(id = 30000, double('NaN'), r / 7)",
          "CAST(r % 1000000000 * 0.01BD AS DECIMAL(9, 2))",
          "CAST(r % 1000000000000000000 AS DECIMAL(18, 0))",
          "repeat('é€', CAST(pmod(r, 4) AS INT))",
          // Its dictionary overflows in the second page.
          "IF(id < 25000, 'few', sha2(CAST(r AS STRING), 256))",
          "IF(id = 700, repeat('large', 400000), '')",
          "unhex(hex(r))",
          "date_from_unix_date(CAST(r % 700000 AS INT))",
          "timestamp_micros(r % 60000000000000000)",
          "CAST(timestamp_micros(r % 60000000000000000) AS TIMESTAMP_NTZ)",
          "CAST(NULL AS STRING)");

  private static final List<String> OTHERS =
      List.of(
          "CAST(r AS DECIMAL(38, 4))",
          "named_struct('a', IF(r % 3 = 0, NULL, r), 'b', IF(r % 5 = 0, NULL, named_struct('c',"
              + " nullif(hex(r), ''))))",
          "array_repeat(nullif(r % 4, 0), CAST(pmod(r, 3) AS INT))",
          "map(hex(r), nullif(r % 4, 0))",
          "parse_json(to_json(named_struct('r', r)))");

  @Test
  void flatColumnsGiveTheBytesOfSparksWriter() {
    assertSameBytes(rows(45_000, FLAT), Map.of());
  }

  @Test
  void soDoFlatColumnsBetweenOthers() {
    assertSameBytes(rows(21_000, mixed()), Map.of("compression", "zstd"));
  }

  @ParameterizedTest
  @CsvSource({
    "outputTimestampType, TIMESTAMP_MICROS",
    "outputTimestampType, TIMESTAMP_MILLIS",
    "datetimeRebaseModeInWrite, LEGACY",
    "int96RebaseModeInWrite, LEGACY",
    "writeLegacyFormat, true"
  })
  void sparksSettingsKeepTheirEffect(String key, String value) {
    withSetting(
        "spark.sql.parquet." + key, value, () -> assertSameBytes(rows(600, mixed()), Map.of()));
  }

  @Test
  @Tag("quick")
  void soDoParquetsOwn() {
    assertSameBytes(
        rows(600, FLAT), Map.of("writer_kwargs.parquet.bloom.filter.enabled#c4", "true"));
  }

  @Test
  void rowGroupsEndAtTheirSizeAndLoseNoValue() throws IOException {
    Dataset<Row> rows = rows(5_000, mixed());
    table.write("writer_kwargs.parquet.block.size", "100000").append(rows);

    try (ParquetFileReader file = ParquetFileReader.open(new LocalInputFile(onlyFileOf(table)))) {
      assertThat(file.getRowGroups())
          .hasSizeGreaterThan(3)
          .extracting(BlockMetaData::getRowCount)
          .doesNotContain(0L);
    }
    assertThat(table.rows()).isEqualTo(TestTable.text(rows));
  }

  /** Otherwise the tests above would compare Spark's writer with itself. */
  @Test
  @Tag("quick")
  void itIsTheWriterUnlessParquetHasOtherSettings() throws IOException {
    assertThat(writerFor(Map.of())).isEqualTo(ColumnarParquet.class);
    assertThat(writerFor(Map.of("parquet.block.size", "100000"))).isEqualTo(ColumnarParquet.class);
    assertThat(writerFor(Map.of("parquet.writer.version", "v2")))
        .isNotEqualTo(ColumnarParquet.class);
  }

  private Class<?> writerFor(Map<String, String> options) throws IOException {
    Configuration storage = Sessions.hadoopConfiguration(session(), Map.of());
    try (DataFormat.Output output =
        DataFormat.ofTable(session(), storage, StructType.fromDDL("id INT"), options)
            .openInTask()
            .create(
                new org.apache.hadoop.fs.Path(
                    lake.resolve(UUID.randomUUID().toString()).toUri()))) {
      return output.getClass();
    }
  }

  private void assertSameBytes(Dataset<Row> rows, Map<String, String> options) {
    TestTable plain = TestTable.local(lake.resolve("plain"));
    DataFrameWriter<Row> spark =
        rows.write().option("spark.sql.variant.inferShreddingSchema", false);
    options.forEach((key, value) -> spark.option(key.replace("writer_kwargs.", ""), value));
    spark.parquet(plain.path());
    table.withDefaults(options).write().append(rows);

    try {
      assertThat(Files.mismatch(onlyFileOf(table), onlyFileOf(plain)))
          .as("first difference, seed %d", SEED)
          .isEqualTo(-1);
    } catch (IOException failure) {
      throw new UncheckedIOException(failure);
    }
  }

  private static Path onlyFileOf(TestTable folder) {
    assertThat(folder.dataFiles()).hasSize(1);
    return folder.folder().resolve(folder.dataFiles().get(0));
  }

  private static List<String> mixed() {
    List<String> columns = new ArrayList<>(FLAT);
    columns.addAll(OTHERS);
    Collections.shuffle(columns, new Random(SEED));
    return columns;
  }

  /** A tenth of the values are NULL, and so are all of a stretch of rows. */
  private static Dataset<Row> rows(int count, List<String> columns) {
    return session()
        .range(0, count, 1, 1)
        .selectExpr("id", "xxhash64(id, %dL) AS r".formatted(SEED))
        .selectExpr(
            IntStream.range(0, columns.size())
                .mapToObj(
                    index ->
                        "IF(hash(r, %d) %% 10 = 0 OR id BETWEEN 1000 AND 2200, NULL, %s) AS c%1$d"
                            .formatted(index, columns.get(index)))
                .toArray(String[]::new));
  }
}
