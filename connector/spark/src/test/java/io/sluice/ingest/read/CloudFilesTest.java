package io.sluice.ingest.read;

import static io.sluice.testing.Inbox.reader;
import static io.sluice.testing.TestSpark.session;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.sluice.testing.Inbox;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.apache.commons.io.FileUtils;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.streaming.DataStreamReader;
import org.apache.spark.sql.streaming.StreamingQuery;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

@Tag("slow")
class CloudFilesTest {
  private Inbox inbox;
  private String location;

  @BeforeEach
  void createInbox(@TempDir Path folder) {
    inbox = new Inbox(folder);
    location = "cloudFiles.schemaLocation=" + inbox.at("checkpoint");
  }

  @Test
  void newColumnFailsTheQueryAndTheRestartWritesItToPlainDelta() throws Exception {
    DataStreamReader reader = reader("csv", location, "cloudFiles.schemaHints=n INT");
    inbox.write("day=1/a.csv", "id,n\n007,1\n8,many\n");
    Dataset<Row> first = reader.load(inbox.at("in"));
    assertThat(first.schema().simpleString())
        .isEqualTo("struct<id:string,n:int,day:string,_rescued_data:string>");
    inbox.write("day=2/b.csv", "id,colour\n9,red\n");

    assertThatThrownBy(() -> toDelta(first))
        .hasStackTraceContaining("restart to add the column 'colour'");
    toDelta(reader.load(inbox.at("in")));

    assertThat(
            session()
                .read()
                .format("delta")
                .load(inbox.at("out"))
                .selectExpr(
                    "id",
                    "n",
                    "day",
                    "colour",
                    "get_json_object(_rescued_data, '$.n')",
                    "file_name")
                .collectAsList())
        .map(row -> row.mkString("|"))
        .containsExactlyInAnyOrder(
            "007|1|1|null|null|a.csv", "8|null|1|null|many|a.csv", "9|null|2|red|null|b.csv");
  }

  @Test
  void frameKeepsTheColumnsOfItsLoadWhateverIsStoredLater() throws Exception {
    inbox.write("p=1/a.json", "{\"unit price\": 1}");
    String[] options = {
      location, "cloudFiles.inferColumnTypes=true", "cloudFiles.partitionColumns=p,q"
    };
    Dataset<Row> rows = reader("json", options).load(inbox.at("in"));
    FileUtils.deleteDirectory(inbox.folder().resolve("checkpoint").toFile());
    inbox.write("p=2/q=x/b.json", "{\"unit price\": \"free\"}");

    assertThat(
            inbox.batches(rows.selectExpr("`unit price` + 1", "p", "q", "_rescued_data IS NULL")))
        .containsExactly("2|1|null|true null|2|x|false");
  }

  @Test
  void declaredSchemaNeedsNoLocationAndExistingFilesCanBeSkipped() throws Exception {
    String[] options = {
      "cloudFiles.includeExistingFiles=false",
      "cloudFiles.maxFilesPerTrigger=2",
      "cloudFiles.maxBytesPerTrigger=5b"
    };
    Dataset<Row> rows = inbox.write("before", "0\n").numbers(options);
    inbox.write("a", "1\n").write("b", "2\n").write("c", "3\n").write("d", "44444\n");

    assertThat(rows.columns()).containsExactly("n");
    assertThat(inbox.batches(rows)).containsExactly("1 2", "3", "44444");
    assertThat(inbox.batches(inbox.write("e", "5\n").numbers(options))).containsExactly("5");
  }

  @Test
  void runningQueryFindsNewFilesAndStopsAtAReplacedOne() throws Exception {
    StreamingQuery query =
        inbox.numbers().writeStream().format("memory").queryName("landed").start();
    try {
      Files.move(
          inbox.write(".a", "1\n").folder().resolve("in/.a"), inbox.folder().resolve("in/a"));
      query.processAllAvailable();
      query.processAllAvailable();
      assertThat(session().table("landed").collectAsList())
          .map(row -> row.get(0))
          .containsExactly(1);
      inbox.write("a", "22\n");
      assertThatThrownBy(() -> query.awaitTermination(30_000)).hasMessageContaining("has changed");
    } finally {
      query.stop();
      session().catalog().dropTempView("landed");
    }
  }

  @Test
  void starSpansFoldersUnlessTheGlobberIsStrict() throws Exception {
    inbox
        .write("a.csv", "1")
        .write("2024/b.csv", "2")
        .write("2024/c.txt", "3")
        .write("_x/d.csv", "4");
    String pattern = inbox.at("in/*.csv");

    assertThat(inbox.batches(reader("text", "cloudFiles.useStrictGlobber=true").load(pattern)))
        .containsExactly("1");
    assertThat(inbox.batches(reader("text").load(pattern))).containsExactly("2");
  }

  @Test
  void folderOfSparksFileSinkIsReadByItsLog() throws Exception {
    Inbox next = new Inbox(inbox.folder().resolve("next"));
    inbox.run(
        inbox
            .write("a", "1\n")
            .numbers()
            .writeStream()
            .format("csv")
            .option("path", next.at("in")));

    assertThat(next.batches(next.write("unfinished.csv", "2\n").numbers())).containsExactly("1");
  }

  @Test
  void hostSuppliesTheStateFolderAndTakesTheNotices() throws Exception {
    List<String> notices = new ArrayList<>();
    SourceContext context =
        new SourceContext(session(), true, Optional.of(inbox.at("state")), true, notices::add);
    DataStreamReader reader = reader("csv", "cloudFiles.useNotifications=true");
    try (CloudFilesHost host = CloudFilesHost.open(session(), path -> context)) {
      assertThatThrownBy(() -> reader.load(inbox.at("in"))).isInstanceOf(NoRowsYet.class);
      assertThat(reader.load(inbox.write("a", "x;y\n1;2\n").at("in")).columns())
          .containsExactly("x", "y", "_rescued_data");
    }

    assertThat(inbox.files("state")).contains("schema.json");
    assertThat(String.join("\n", notices)).contains("has no effect", "separator ';'");
    assertThatThrownBy(() -> reader.load(inbox.at("in"))).hasMessageContaining("schemaLocation");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
          csv   | cloudFiles.schemaHint=a INT              | Did you mean 'schemaHints'?
          csv   | hedaer=true                              | OPTION_UNKNOWN
          delta | header=true                              | cloudFiles.format cannot be 'delta'
          xml   | mode=FAILFAST                            | rowTag
          csv   | cloudFiles.cleanSource=MOVE              | moveDestination
          csv   | cloudFiles.cleanSource.retentionDuration=7 | such as 14 days
          csv   | header=true                              | has no files yet
          """)
  void mistakesAreRefusedByTheLoad(String format, String option, String message) {
    assertThatThrownBy(() -> reader(format, location, option).load(inbox.at("in")))
        .hasMessageContaining(message);
  }

  @Test
  void batchIsRefused() throws Exception {
    String folder = inbox.write("a", "1\n").at("in");

    assertThatThrownBy(() -> session().read().format("cloudFiles").load(folder))
        .hasMessageContaining("readStream");
  }

  private void toDelta(Dataset<Row> rows) throws Exception {
    inbox.run(
        rows.selectExpr("*", "_metadata.file_name")
            .writeStream()
            .format("delta")
            .option("mergeSchema", true)
            .option("path", inbox.at("out")));
  }
}
