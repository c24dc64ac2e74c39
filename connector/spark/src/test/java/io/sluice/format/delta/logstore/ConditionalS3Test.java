package io.sluice.format.delta.logstore;

import static io.sluice.testing.TestSpark.session;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.sluice.testing.S3Proxy;
import io.sluice.testing.TestS3;
import io.sluice.testing.TestSpark;
import io.sluice.testing.TestTable;
import io.sluice.testing.TestWrite;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.URLDecoder;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.apache.hadoop.fs.FileSystem;
import org.apache.spark.sql.delta.DeltaLog;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Commits on S3 with no log store configured. A proxy is the endpoint. */
@Tag("services")
class ConditionalS3Test {
  private static final String COMMIT = "^PUT \\S+/0{19}1(\\.json)? ";
  private static TestS3 server;
  private static S3Proxy proxy;

  @BeforeAll
  static void start(@TempDir Path folder) throws IOException {
    server = new TestS3(folder, "lake", "direct", "careless200", "careless501");
    proxy = new S3Proxy(server);
  }

  @AfterAll
  static void stop() throws IOException {
    proxy.close();
    server.close();
  }

  @AfterEach
  void forwardAll() {
    proxy.follow(S3Proxy.Exchange::forward);
  }

  @ParameterizedTest
  @ValueSource(strings = {"kernel", "delta-spark", "files", "plain"})
  void theDriverThatLosesARaceCommitsAgain(String committer) {
    TestTable table = table("s3a://lake", "raced-" + committer);
    append(table, committer, 1);
    // Under another scheme, so that it shares no lock with the first, as in another process.
    TestTable rivals = table("s3://lake", "raced-" + committer);
    onceAtTheCommit(
        request -> {
          append(rivals, committer.equals("files") ? "files" : "kernel", 2);
          return request.forward();
        });

    append(table, committer, 3);

    assertThat(rows(table, committer)).containsExactly("1", "2", "3");
  }

  @ParameterizedTest
  @ValueSource(strings = {"kernel", "delta-spark", "files", "plain"})
  void anUploadWhoseAnswerIsLostLandsOnce(String committer) {
    TestTable table = table("s3a://lake", "repeated-" + committer);
    append(table, committer, 1);
    AtomicBoolean struck =
        onceAtTheCommit(
            request -> {
              request.forward();
              return "";
            });

    append(table, committer, 2);

    assertThat(struck).isTrue();
    assertThat(rows(table, committer)).containsExactly("1", "2");
    assertThat(S3Lake.objectsOf(table))
        .filteredOn(name -> name.matches(".*/\\d{20}(\\.json)?"))
        .hasSize(2);
  }

  @Test
  void aCopyThatLandsAfterARivalsOverwriteBringsNoRowBack() {
    TestTable folder = table("s3a://lake", "copied");
    TestTable rivals = table("s3://lake", "copied");
    AtomicBoolean struck = new AtomicBoolean();
    proxy.follow(
        request -> {
          if (!request.head().contains("x-amz-copy-source") || struck.getAndSet(true)) {
            return request.forward();
          }
          // The copy has read its source, and lands once the rival is done.
          String source = request.head().replaceFirst("(?s).*x-amz-copy-source: /?(\\S+).*", "$1");
          FileSystem files = S3Lake.filesOf(rivals);
          org.apache.hadoop.fs.Path staged =
              new org.apache.hadoop.fs.Path(
                  "s3://" + URLDecoder.decode(source, StandardCharsets.UTF_8));
          byte[] content;
          try (InputStream bytes = files.open(staged)) {
            content = bytes.readAllBytes();
          }
          rivals.write("format", "parquet").overwrite(2);
          try (OutputStream again = files.create(staged)) {
            again.write(content);
          }
          return request.forward();
        });

    folder.write("format", "parquet").append(1);

    assertThat(struck).isTrue();
    assertThat(rows(folder, "files")).containsExactly("2");
  }

  @Test
  void anUploadThatMetAnotherIsRepeated() {
    TestTable table = table("s3a://lake", "met");
    append(table, "kernel", 1);
    AtomicBoolean struck = onceAtTheCommit(request -> S3Proxy.status(409));

    append(table, "kernel", 2);

    assertThat(struck).isTrue();
    assertThat(rows(table, "kernel")).containsExactly("1", "2");
  }

  @ParameterizedTest
  @ValueSource(ints = {200, 501})
  void aServerWithoutConditionsStopsTheWriteUntilOneDriverIsDeclared(int answer) {
    TestTable table = table("s3a://careless" + answer, "sluice");
    proxy.follow(
        request ->
            request.is("^PUT ") && request.head().contains("If-None-Match")
                ? S3Proxy.status(answer)
                : request.forward());

    for (String committer : List.of("kernel", "files")) {
      assertThat(TestSpark.jobsOf(() -> checkRefused(table, committer))).isZero();
    }
    assertThat(S3Lake.objectsOf(table)).isEmpty();
    checkRefused(table("s3a://careless" + answer, "plain"), "plain");

    String key = "spark.delta.logStore.s3a.impl";
    String before = session().sparkContext().conf().get(key);
    session().sparkContext().conf().set(key, "io.delta.storage.S3SingleDriverLogStore");
    try {
      append(table, "kernel", 1);
    } finally {
      session().sparkContext().conf().set(key, before);
    }
    assertThat(rows(table, "kernel")).containsExactly("1");
  }

  @Test
  void besideAStoreThatServesOnlyLogsAFolderStillCommitsByConditionalUploads() {
    TestTable folder = table("s3a://lake", "beside");
    String key = "spark.delta.logStore.s3a.impl";
    String before = session().sparkContext().conf().get(key);
    session().sparkContext().conf().set(key, ExternalLogStoreTest.StoreForS3.class.getName());
    try {
      append(folder, "files", 1);
      AtomicBoolean struck =
          onceAtTheCommit(
              request -> {
                append(table("s3://lake", "beside"), "files", 2);
                return request.forward();
              });
      append(folder, "files", 3);
      assertThat(struck).isTrue();
    } finally {
      session().sparkContext().conf().set(key, before);
    }

    assertThat(rows(folder, "files")).containsExactly("1", "2", "3");
  }

  @Test
  void aDropThatIsCutShortLeavesTheTableOrNothing() {
    TestTable table = table("s3a://lake", "dropped");
    Set<Boolean> survived = new HashSet<>();
    boolean exists = false;
    // Each reset gets one more deletion through than the one before, until one is complete.
    for (int allowed = 0; ; allowed++) {
      if (!exists) {
        IntStream.range(0, 3)
            .forEach(id -> table.write("delta.checkpointInterval", "2").append(id));
      }
      AtomicInteger left = new AtomicInteger(allowed);
      proxy.follow(
          request ->
              request.is("^DELETE |^POST \\S+delete") && left.getAndDecrement() <= 0
                  ? S3Proxy.status(403)
                  : request.forward());
      Throwable failure = catchThrowable(() -> table.write().reset());
      proxy.follow(S3Proxy.Exchange::forward);
      exists = S3Lake.objectsOf(table).stream().anyMatch(name -> name.contains("_delta_log"));
      exists = exists && !rows(table, "kernel").isEmpty();
      survived.add(exists);
      if (exists) {
        assertThat(rows(table, "kernel")).containsExactly("0", "1", "2");
        continue;
      }
      table.write().reset();
      assertThat(S3Lake.objectsOf(table)).isEmpty();
      if (failure == null) {
        break;
      }
    }
    assertThat(survived).containsExactlyInAnyOrder(true, false);
  }

  @Test
  void twoProcessesLoseNoCommit(@TempDir Path folder) throws IOException, InterruptedException {
    Driver.checkTwo("s3a://direct/lake", server.settings(TestS3.SECRET), folder);
  }

  private AtomicBoolean onceAtTheCommit(S3Proxy.Script step) {
    AtomicBoolean struck = new AtomicBoolean();
    proxy.follow(
        request ->
            request.is(COMMIT) && !struck.getAndSet(true)
                ? step.answer(request)
                : request.forward());
    return struck;
  }

  private TestTable table(String bucket, String name) {
    Map<String, String> options = new HashMap<>(server.settings(TestS3.SECRET));
    options.put("fs.s3a.endpoint", proxy.endpoint());
    options.put("fs.s3.impl", "org.apache.hadoop.fs.s3a.S3AFileSystem");
    return new TestTable(bucket, Path.of("/", name), options);
  }

  private static void checkRefused(TestTable table, String committer) {
    assertThatThrownBy(() -> append(table, committer, 1))
        .hasMessageContainingAll(
            "[STORAGE_FAILED]",
            table.path(),
            "spark.delta.logStore.s3a.impl=io.delta.storage.S3SingleDriverLogStore");
  }

  private static void append(TestTable table, String committer, int id) {
    if (committer.equals("plain")) {
      TestSpark.ids(id)
          .write()
          .format("delta")
          .options(table.defaults())
          .mode("append")
          .save(table.path());
      return;
    }
    TestWrite write =
        switch (committer) {
          case "files" -> table.write("format", "parquet");
          case "delta-spark" -> table.write("optimizeWrite", "true");
          default -> table.write();
        };
    assertThat(write.append(id).committer()).isEqualTo(committer);
  }

  private static List<String> rows(TestTable table, String committer) {
    DeltaLog.clearCache();
    return TestTable.text(
        session()
            .read()
            .format(committer.equals("files") ? "parquet" : "delta")
            .options(table.defaults())
            .load(table.path()));
  }
}
