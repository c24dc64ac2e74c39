package io.sluice.maintenance;

import static io.sluice.testing.TestSpark.session;
import static io.sluice.testing.TestSpark.values;
import static io.sluice.testing.TestSpark.withSetting;
import static org.assertj.core.api.Assertions.assertThat;

import io.sluice.error.ErrorCode;
import io.sluice.pipeline.PipelineSpec;
import io.sluice.run.RunOptions;
import io.sluice.run.maintain.Maintenance;
import io.sluice.spec.Format;
import io.sluice.spec.TargetSpec;
import io.sluice.testing.TestPipeline;
import io.sluice.testing.TestTable;
import io.sluice.testing.TestWrite;
import java.io.File;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.Base64;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.commons.io.FileUtils;
import org.apache.hadoop.conf.Configuration;
import org.apache.parquet.crypto.keytools.KmsClient;
import org.apache.parquet.hadoop.ParquetFileReader;
import org.apache.parquet.hadoop.metadata.ColumnChunkMetaData;
import org.apache.parquet.hadoop.metadata.CompressionCodecName;
import org.apache.parquet.io.LocalInputFile;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** A write's Parquet options hold in every file, whoever writes it on the write's behalf. */
@Tag("slow")
public class ParquetOptionsTest extends MaintenanceTest {
  private static final Map<String, String> BLOOM_FILTER =
      Map.of(
          "parquet.bloom.filter.enabled#card", "true",
          "parquet.bloom.filter.expected.ndv#card", "10",
          "parquet.enable.dictionary", "false",
          "parquet.compression", "gzip");
  private static final Map<String, String> KEY_SERVICE =
      Map.of(
          "parquet.crypto.factory.class",
          "org.apache.parquet.crypto.keytools.PropertiesDrivenCryptoFactory",
          "parquet.encryption.kms.client.class",
          Keys.class.getName());
  private static final Map<String, String> ENCRYPTION = new HashMap<>(KEY_SERVICE);

  static {
    ENCRYPTION.put("parquet.encryption.footer.key", "footers");
    ENCRYPTION.put("parquet.encryption.column.keys", "cards:card");
    ENCRYPTION.put("compression", "uncompressed");
  }

  /** A key service that only encodes. */
  public static final class Keys implements KmsClient {
    @Override
    public void initialize(Configuration settings, String instance, String url, String token) {}

    @Override
    public String wrapKey(byte[] key, String master) {
      return Base64.getEncoder().encodeToString(key);
    }

    @Override
    public byte[] unwrapKey(String wrapped, String master) {
      return Base64.getDecoder().decode(wrapped);
    }
  }

  @Override
  protected TestTable tableAt(Path folder) {
    return TestTable.local(folder);
  }

  @Test
  void aBloomFilterAndTheCodecAreInEveryFile() throws IOException {
    takeEveryRoute(BLOOM_FILTER);

    assertThat(table.rows("id", "card")).containsExactly("1 secret-4", "3 secret-6", "4 secret-7");
    checkBloomFilters();
  }

  @Test
  void alsoAfterDeltasAutoCompaction() throws IOException {
    withSetting(
        "spark.databricks.delta.autoCompact.minNumFiles",
        "2",
        () -> {
          TestWrite write =
              table.withDefaults(BLOOM_FILTER).write("delta.autoOptimize.autoCompact", "true");
          write.append(cards("(1, 1, 'a')"));
          write.append(cards("(2, 1, 'b')"));
        });

    assertThat(table.read().inputFiles()).hasSize(1);
    checkBloomFilters();
  }

  @Test
  void noFileHoldsAnEncryptedValueInTheClear() throws IOException {
    Map<String, String> options = new HashMap<>(ENCRYPTION);
    options.put("delta.checkpointInterval", "2");
    takeEveryRoute(options);

    checkNothingIsInTheClear();
    assertThat(table.entries()).anyMatch(name -> name.matches("_sluice_cdc/.*\\.parquet"));
    assertThat(table.folder().resolve("_delta_log/%020d.json".formatted(0)))
        .content()
        .contains("minValues\\\":{\\\"id\\\":1}");
    assertThat(decrypted(table)).containsExactly("1 secret-4", "3 secret-6", "4 secret-7");
    assertThat(decrypted(table.quarantine())).containsExactly("-1 secret-0");
  }

  @Test
  void deltasAutoCompactionLeavesEncryptedFilesAlone() {
    withSetting(
        "spark.databricks.delta.autoCompact.minNumFiles",
        "2",
        () -> {
          TestWrite write =
              table.withDefaults(ENCRYPTION).write("delta.autoOptimize.autoCompact", "true");
          write.append(cards("(1, 1, 'a')"));
          write.append(cards("(2, 1, 'b')"));
        });

    assertThat(table.commits()).isEqualTo(2);
  }

  @Test
  void anEncryptedColumnCannotNameThePartitions() {
    table.refusesAtOnce(
        ErrorCode.OPTION_CONFLICT,
        () ->
            table.withDefaults(ENCRYPTION).write().partitionBy("card").append(cards("(1, 1, 'a')")),
        "card");
  }

  @Test
  void aWriteThatCanDecryptButHasNoKeysCopiesNoRow() {
    table.withDefaults(ENCRYPTION).write().append(cards("(1, 1, 'a'), (2, 1, 'b')"));
    table.withDefaults(ENCRYPTION).write().append(cards("(3, 1, 'c')"));
    TestWrite keyless = table.withDefaults(KEY_SERVICE).write();

    table.refuses(
        ErrorCode.OPTION_MISSING,
        () -> keyless.with("replaceWhere", "id = 2").overwrite(cards("(2, 2, 'd')")),
        "parquet.encryption");
    table.refuses(
        ErrorCode.OPTION_MISSING,
        () -> keyless.with("merge_cdc_options.primary_keys", "id").append(cards("(2, 2, 'd')")));
    TargetSpec target =
        TargetSpec.at(table.path(), Format.DELTA, Map.of()).withFileOptions(KEY_SERVICE);
    assertThat(run(target, Instant.now(), false).failures())
        .singleElement()
        .asString()
        .contains("OPTION_MISSING");
  }

  @Test
  void aBackfillReadsAndRewritesAnEncryptedQuarantineOfPlainFiles() throws IOException {
    String[] options = {"expect_or_quarantine.pos", "id > 0", "quarantine.format", "parquet"};
    TestWrite write = table.withDefaults(ENCRYPTION).write(options);
    write.append(cards("(-1, 1, 'secret-1'), (-2, 2, 'secret-2'), (-3, 3, 'secret-3')"));

    write.with("replaceWhere", "at = 1").overwrite(cards("(-4, 1, 'secret-4')"));
    table
        .quarantine()
        .refuses(
            ErrorCode.OPTION_MISSING,
            () ->
                table
                    .withDefaults(KEY_SERVICE)
                    .write(options)
                    .with("replaceWhere", "at = 2")
                    .overwrite(cards("(2, 2, 'b')")));

    checkNothingIsInTheClear();
    assertThat(
            TestTable.text(
                session()
                    .read()
                    .options(KEY_SERVICE)
                    .parquet(table.quarantine().path())
                    .select("card")))
        .containsExactly("secret-2", "secret-3", "secret-4");
  }

  @Test
  void maintainTakesTheKeysThatTheTableStoresAlsoForItsQuarantine() throws IOException {
    TestWrite write = table.write("expect_or_quarantine.pos", "id > 0");
    for (Map.Entry<String, String> key : ENCRYPTION.entrySet()) {
      write = write.with("metadata.properties." + key.getKey(), key.getValue());
    }
    for (int version = 1; version <= 3; version++) {
      write.txn("job", version).append(cards("(1, 1, 'secret-1'), (-1, 1, 'secret-2')"));
    }
    PipelineSpec pipeline =
        new TestPipeline(Files.createDirectory(lake.resolve("project")))
            .load(
                "name: p\nnodes: [{name: n, source: {data: {id: [1]}}, sinks: [{path: '%s', mode: append}]}]"
                    .formatted(table.path()),
                Map.of(),
                Map.of());
    MaintenancePolicy policy =
        new MaintenancePolicy(
            Instant.now(), Optional.empty(), false, WEEK, stateAge, 1 << 20, false);

    assertThat(
            new Maintenance(session(), pipeline, RunOptions.defaults().select("n"), policy)
                .run(name -> {}))
        .allSatisfy(outcome -> assertThat(outcome.errors()).isEmpty());

    assertThat(table.quarantine().read().inputFiles()).hasSize(2);
    checkNothingIsInTheClear();
  }

  private void checkNothingIsInTheClear() throws IOException {
    for (File file : FileUtils.listFiles(lake.toFile(), null, true)) {
      String bytes = Files.readString(file.toPath(), StandardCharsets.ISO_8859_1);
      assertThat(bytes.contains("secret-")).as("%s", file).isFalse();
      if (file.getName().endsWith(".parquet")) {
        assertThat(bytes.startsWith("PARE"))
            .as("%s", file)
            .isNotEqualTo(file.getPath().contains("_delta_log"));
      }
    }
  }

  private void takeEveryRoute(Map<String, String> options) {
    TestWrite write = table.withDefaults(options).write("delta.enableChangeDataFeed", "true");
    TestWrite merge =
        write.with(
            "merge_cdc_options.primary_keys", "id",
            "merge_cdc_options.order_by", "at",
            "merge_cdc_options.exclude_columns", "at");
    merge
        .with("expect_or_quarantine.pos", "id > 0")
        .with(
            "expectations",
            "[{\"name\": \"some\", \"type\": \"AGGREGATE\", \"expr\": \"count(card) > 0\"}]")
        .append(
            cards(
                "(-1, 1, 'secret-0'), (1, 1, 'secret-1'), (2, 1, 'secret-2'), (3, 1, 'secret-3')"));
    merge.append(cards("(1, 3, 'secret-4'), (3, 0, 'secret-5')"));
    // Delta's DELETE rewrites the file that also holds row 1.
    write.with("replaceWhere", "id > 1").overwrite(cards("(3, 1, 'secret-6')").drop("at"));
    write.with("optimizeWrite", "true").append(cards("(4, 1, 'secret-7')").drop("at"));

    Map<String, String> ofFiles = new HashMap<>(options);
    ofFiles.keySet().removeIf(key -> key.startsWith("delta."));
    MaintenanceResult result =
        run(
            TargetSpec.at(table.path(), Format.DELTA, Map.of()).withFileOptions(ofFiles),
            Instant.now(),
            false);
    assertThat(result.failures()).isEmpty();
    assertThat(result.compacted()).isEqualTo(3);
  }

  private void checkBloomFilters() throws IOException {
    for (String name : table.dataFiles()) {
      Path file = table.folder().resolve(name);
      if (name.startsWith("_sluice_cdc")) {
        continue;
      }
      try (ParquetFileReader reader = ParquetFileReader.open(new LocalInputFile(file))) {
        ColumnChunkMetaData card =
            reader.getRowGroups().get(0).getColumns().stream()
                .filter(column -> column.getPath().toDotString().equals("card"))
                .findFirst()
                .orElseThrow();
        assertThat(reader.readBloomFilter(card)).as(name).isNotNull();
        assertThat(card.getCodec()).as(name).isEqualTo(CompressionCodecName.GZIP);
      }
    }
  }

  /** With plain Delta. */
  private static List<String> decrypted(TestTable which) {
    SparkSession reader = session().newSession();
    KEY_SERVICE.forEach(reader.conf()::set);
    return TestTable.text(reader.read().format("delta").load(which.path()).select("id", "card"));
  }

  private static Dataset<Row> cards(String rows) {
    return values("id, at, card", rows).coalesce(1);
  }
}
