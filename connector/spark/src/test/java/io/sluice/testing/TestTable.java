package io.sluice.testing;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.sluice.catalyst.Expressions;
import io.sluice.error.ErrorCode;
import io.sluice.error.PipelineException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;

/** A table that tests write through Sluice, and read back with plain Delta. */
public record TestTable(String scheme, Path folder, Map<String, String> defaults) {

  public static TestTable local(Path folder) {
    return new TestTable("", folder, Map.of());
  }

  /** Its commits go through {@link ScriptedLogStore}. */
  public static TestTable remote(Path folder) {
    return new TestTable("remote:", folder, Map.of());
  }

  public TestTable withDefaults(Map<String, String> options) {
    return new TestTable(scheme, folder, options);
  }

  public TestTable quarantine() {
    return new TestTable(
        scheme, folder.resolveSibling(folder.getFileName() + "_quarantine"), Map.of());
  }

  public String path() {
    return scheme + folder;
  }

  public TestWrite write(String... options) {
    return new TestWrite(this, defaults, List.of(), List.of()).with(options);
  }

  public TestWrite writer(String id) {
    return write("shared.writer_id", id);
  }

  /** Runs a statement in which {@code $t} stands for this table. */
  public Dataset<Row> sql(String statement) {
    return TestSpark.session().sql(statement.replace("$t", "delta.`" + path() + "`"));
  }

  public Dataset<Row> read() {
    return TestSpark.session().read().format("delta").load(path());
  }

  /** Each row as its values joined by spaces, sorted. */
  public List<String> rows(String... columns) {
    return text(columns.length == 0 ? read() : read().selectExpr(columns));
  }

  public static List<String> text(Dataset<Row> frame) {
    Column[] asText =
        Arrays.stream(frame.columns())
            .map(name -> Expressions.column(name).cast("string"))
            .toArray(Column[]::new);
    return frame.select(asText).collectAsList().stream()
        .map(row -> row.mkString(" "))
        .sorted()
        .toList();
  }

  public List<Integer> ids() {
    return rows("id").stream().map(Integer::valueOf).sorted().toList();
  }

  public String schema() {
    return read().schema().simpleString();
  }

  public <T> T detail(String column) {
    return sql("DESCRIBE DETAIL $t").first().getAs(column);
  }

  public Map<String, String> properties() {
    return scala.jdk.javaapi.CollectionConverters.asJava(
        this.<scala.collection.Map<String, String>>detail("properties"));
  }

  public long commits() {
    return entries().stream().filter(name -> name.matches("_delta_log/\\d+\\.json")).count();
  }

  public List<String> dataFiles() {
    return entries().stream()
        .filter(name -> name.endsWith(".parquet") && !name.startsWith("_delta_log"))
        .toList();
  }

  /** Every file and folder, hidden ones too. */
  public List<String> entries() {
    return entriesOf(folder);
  }

  /**
   * The write must be refused, and leave the table, its quarantine and their folders as they were.
   */
  public PipelineException refuses(ErrorCode code, Runnable write, String... mentions) {
    PipelineException refusal = refusesWithoutNaming(code, write, mentions);
    assertThat(refusal).hasMessageContaining(path());
    return refusal;
  }

  /** For a write whose error names another sink, or one that has no path. */
  public PipelineException refusesWithoutNaming(
      ErrorCode code, Runnable write, String... mentions) {
    List<String> before = entriesOf(folder.getParent());
    Throwable failure = catchThrowable(write::run);
    assertThat(failure)
        .isInstanceOf(PipelineException.class)
        .hasMessageStartingWith("[" + code + "]");
    Arrays.stream(mentions).forEach(mention -> assertThat(failure).hasMessageContaining(mention));
    assertThat(entriesOf(folder.getParent())).isEqualTo(before);
    return (PipelineException) failure;
  }

  /** The same, and no task may have run. */
  public void refusesAtOnce(ErrorCode code, Runnable write, String... mentions) {
    assertThat(TestSpark.jobsOf(() -> refuses(code, write, mentions))).as("Spark jobs").isZero();
  }

  private static List<String> entriesOf(Path folder) {
    if (!Files.exists(folder)) {
      return List.of();
    }
    try (Stream<Path> all = Files.walk(folder)) {
      return all.skip(1).map(path -> folder.relativize(path).toString()).sorted().toList();
    } catch (IOException failure) {
      throw new UncheckedIOException(failure);
    }
  }
}
