package io.sluice.provenance;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.sluice.catalyst.Plans;
import io.sluice.stored.Json;
import io.sluice.testing.CommitTags;
import io.sluice.testing.TestSpark;
import io.sluice.testing.TestTable;
import io.sluice.testing.TestWrite;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.streaming.Trigger;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What the commits of a named write say that it has read. */
@Tag("slow")
class InputsTagTest {
  private final SparkSession session = TestSpark.session();
  @TempDir Path folder;
  private TestTable source;
  private TestTable target;
  private TestWrite named;

  @BeforeEach
  void nameTables() {
    source = TestTable.local(folder.resolve("source"));
    target = TestTable.local(folder.resolve("target"));
    named = target.write("pipeline_name", "p", "node_name", "n", "run_id", "r1");
  }

  @Test
  @Tag("quick")
  void commitHasTheVersionThatWasReadAndNotTheOneThatWasAnalyzed() throws IOException {
    source.write().append(1);
    Dataset<Row> rows = source.read();
    source.write().append(2);

    assertThat(named.append(rows).rowsWritten()).isEqualTo(2);

    assertThat(CommitTags.last(target).path("sluice.run").asText()).isEqualTo("r1");
    assertThat(CommitTags.last(target).path(InputsTag.KEY).asText())
        .isEqualTo(
            "{\"format\":1,\"inputs\":[{\"kind\":\"table\",\"id\":\"%s\",\"version\":1,\"stream\":false}]}",
            source.<String>detail("id"));
  }

  @Test
  void everyRouteHasThem() throws IOException {
    source.write().append(1, -2);
    TestTable further = TestTable.local(folder.resolve("further"));
    TestTable merged = TestTable.local(folder.resolve("merged"));
    TestWrite merge =
        merged.write(
            "pipeline_name", "p", "node_name", "m", "merge_cdc_options.primary_keys", "id");

    String committer =
        named
            .with("expect_or_quarantine.positive", "id > 0", "metadata.comment", "c")
            .with("sinks", Json.write(List.of(Map.of("path", further.path()))))
            .append(source.read())
            .committer();
    merge.append(source.read().selectExpr("id", "1 AS n"));
    source.write().append(3);
    merge.append(source.read().selectExpr("id", "2 AS n"));

    assertThat(committer).isEqualTo("delta-spark");
    for (TestTable table : List.of(target, target.quarantine(), further)) {
      assertThat(lastInputs(table)).containsExactly("table 0");
      assertThat(CommitTags.last(table).path("sluice.run").asText()).isEqualTo("r1");
    }
    assertThat(lastInputs(merged)).containsExactly("table 1");
  }

  @Test
  void tablesThatDeltaSettlesHaveTheirVersions() throws IOException {
    source.write().partitionBy("part").append(TestSpark.values("id, part", "(1, 1)"));
    source.write().append(TestSpark.values("id, part", "(2, 2)"));

    named.overwrite(
        source.sql("SELECT id FROM $t WHERE id NOT IN (SELECT id FROM $t VERSION AS OF 0)"));
    assertThat(lastInputs(target)).containsExactlyInAnyOrder("table 0", "table 1");

    named.overwrite(source.sql("SELECT count(*) AS id FROM $t")); // Answered from the log.
    assertThat(lastInputs(target)).containsExactly("table 1");
  }

  @Test
  void filesAreCountedWithoutAJobOrANameAndOnlyForANamedWrite() throws IOException {
    Path landing = Files.createDirectories(folder.resolve("landing/who=someone"));
    Files.writeString(landing.resolve("a.csv"), "1\n");
    Files.writeString(landing.resolve("b.csv"), "2\n");
    Dataset<Row> rows = session.read().schema("id INT").csv(landing.getParent().toString());
    String digest = ((Input.Files) Input.of(Plans.of(rows)).get(0)).digest();
    Files.writeString(landing.resolve("after the listing.csv"), "3\n");

    int jobs = TestSpark.jobsOf(() -> named.append(rows));

    assertThat(jobs).isEqualTo(TestSpark.jobsOf(() -> source.write().append(rows)));
    assertThat(lastInputs(target)).containsExactly("files 2");
    assertThat(CommitTags.last(target).toString()).contains(digest).doesNotContain("someone");
    assertThat(CommitTags.last(source).has(InputsTag.KEY)).isFalse();
  }

  @Test
  void whatCannotBeKnownIsSaidToBeUnknown() throws IOException {
    source.write().append(1);
    Dataset<Row> cached = source.read().where("id > 0").cache();
    try {
      named.append(cached.union(TestSpark.ids(2).localCheckpoint()));
    } finally {
      cached.unpersist();
    }

    assertThat(lastInputs(target))
        .containsExactlyInAnyOrder(
            "unknown a cached frame", "unknown a checkpointed frame or an RDD");
  }

  @Test
  void tagIsBounded() throws IOException {
    Path landing = Files.createDirectories(folder.resolve("landing"));
    List<Dataset<Row>> frames = new ArrayList<>();
    for (int index = 0; index < 102; index++) {
      Path file = Files.writeString(landing.resolve(index + ".txt"), "");
      frames.add(session.read().text(file.toString()));
    }

    named.append(frames.stream().reduce(Dataset::union).orElseThrow());

    JsonNode tag = Json.read(CommitTags.last(target).path(InputsTag.KEY).asText());
    assertThat(tag.path("inputs")).hasSize(100);
    assertThat(tag.path("more").asInt()).isEqualTo(2);
  }

  @Test
  void eachMicroBatchHasItsOwnVersionsAndThoseOfItsLookups() throws Exception {
    TestTable lookup = TestTable.local(folder.resolve("lookup"));
    lookup.write().append(1);
    source.write().append(1);
    source.write().append(2);
    stream(lookup, "9");
    assertThat(lastInputs(target)).containsExactly("table 0", "commits 1 false");

    lookup.write().append(2);
    source.write().append(3);
    source.write().append(session.range(4, 6, 1, 2).selectExpr("int(id) AS id"));
    stream(lookup, "2");

    assertThat(inputs(CommitTags.of(target, 1))).containsExactly("table 1", "commits 2 3 true");
    assertThat(lastInputs(target)).containsExactly("table 1", "commits 3 3 false");
  }

  @Test
  void changeFeedsAndOneWritersStreamsHaveTheirVersions() throws Exception {
    source.writer("a").with("delta.enableChangeDataFeed", "true").append(1);
    source.writer("b").append(2);

    for (String option : List.of("readChangeFeed=true", "shared.writer_id=a")) {
      String key = option.split("=")[0];
      TestTable copy = TestTable.local(folder.resolve(key));
      session
          .readStream()
          .format("pipeline")
          .option(key, option.split("=")[1])
          .load(source.path())
          .select("id")
          .writeStream()
          .format("pipeline")
          .options(Map.of("pipeline_name", "p", "node_name", "n"))
          .option("checkpointLocation", folder.resolve(key + " checkpoint").toString())
          .trigger(Trigger.AvailableNow())
          .start(copy.path())
          .awaitTermination();

      assertThat(lastInputs(copy)).as(key).containsExactly("commits 1 false");
    }
  }

  @Test
  void adaptiveExecutionHidesNoInput() throws IOException {
    source.write().append(1, 1);
    Dataset<Row> rows = session.read().format("pipeline").load(source.path());

    TestSpark.withSetting(
        "spark.sql.adaptive.enabled", "true", () -> named.append(rows.groupBy("id").count()));

    assertThat(lastInputs(target)).containsExactly("table 0");
  }

  private void stream(TestTable lookup, String filesInBatch) throws Exception {
    session
        .readStream()
        .format("delta")
        .option("maxFilesPerTrigger", filesInBatch)
        .load(source.path())
        .join(lookup.read(), "id", "left")
        .writeStream()
        .format("pipeline")
        .options(Map.of("pipeline_name", "p", "node_name", "n"))
        .option("checkpointLocation", folder.resolve("checkpoint").toString())
        .trigger(Trigger.AvailableNow())
        .start(target.path())
        .awaitTermination();
  }

  private static List<String> lastInputs(TestTable table) throws IOException {
    return inputs(CommitTags.last(table));
  }

  /** Each as its values, without those that differ from test to test. */
  private static List<String> inputs(JsonNode tags) throws IOException {
    List<String> shown = List.of("kind", "version", "first", "last", "partial", "files", "source");
    return Json.read(tags.path(InputsTag.KEY).asText())
        .path("inputs")
        .valueStream()
        .map(input -> shown.stream().filter(input::has).map(key -> input.get(key).asText()))
        .map(values -> String.join(" ", values.toList()))
        .toList();
  }
}
