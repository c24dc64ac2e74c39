package io.sluice.run.exec;

import static io.sluice.name.Names.literal;
import static io.sluice.name.Names.quoted;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.ObjectMapper;
import io.sluice.Sluice;
import io.sluice.error.ErrorCode;
import io.sluice.run.Pipeline;
import io.sluice.run.RunResult;
import io.sluice.testing.TestPipeline;
import io.sluice.testing.TestSpark;
import io.sluice.testing.TestStream;
import io.sluice.testing.TestTable;
import io.sluice.testing.TestWrite;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.functions;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A name is only ever text, whatever SQL, a path, a glob or a format string would make of it. */
@Tag("slow")
class OddNamesTest {
  /** Delta takes these characters in any column's name. */
  private static final String PLAIN = "../../'\"`.%s%2F*?[a]\\$1:#";

  /** The others need column mapping. */
  private static final String ODD = PLAIN + " ${x}{a,b}=;--";

  /** What {@link #ODD} would become if a variable in it were replaced. */
  private static final String TWIN = ODD.replace("${x}", "");

  private final SparkSession session = TestSpark.session().newSession();
  private Path top;
  private Path lake;

  /** Deep enough that a name which climbs out of it stays in the test's folder. */
  @BeforeEach
  void createLake(@TempDir Path folder) {
    top = folder;
    lake = folder.resolve("a/b/c/lake '`%41*[a]{b}$1");
  }

  @Test
  void inAppendsRefreshesMergesAndQuarantines() throws IOException {
    TestTable table = TestTable.local(lake.resolve("t"));
    TestWrite write = write(table, ODD, PLAIN);
    write(table, TWIN, PLAIN).append(rows(PLAIN, "(1, 1, 1), (2, 1, -1)"));
    write.txn(ODD, 1).append(rows(PLAIN, "(1, 1, 2), (2, 1, -2)"));
    write.with("refresh", "full").append(rows(PLAIN, "(1, 1, 3), (2, 1, 4), (3, 1, -3)"));
    merge(write, PLAIN).append(rows(PLAIN, "(1, 2, 5), (2, 2, 0)"));
    merge(write, PLAIN).append(rows(PLAIN, "(2, 1, 6)"));

    assertThat(stored(table, PLAIN)).containsExactly(ODD + " 1 5", TWIN + " 1 1");
    assertThat(stored(table.quarantine(), PLAIN)).containsExactly(ODD + " 3 -3", TWIN + " 2 -1");
    assertThat(table.quarantine().rows("_failed_expectations[0]")).containsOnly(ODD);
    assertNothingOutside("t", "t_quarantine");
  }

  @Test
  void inStreamsPredicatesAndMappedColumns() throws IOException {
    TestTable table = TestTable.local(lake.resolve("t"));
    String mapping = "metadata.properties.delta.columnMapping.mode";
    Map<String, String> options =
        Map.of(
            "path",
            table.path(),
            "shared.writer_id",
            ODD,
            "shared.where",
            quoted("p" + ODD) + " = " + literal(ODD),
            "expect_or_drop." + ODD,
            quoted("k" + ODD) + " > 1",
            mapping,
            "name");
    Dataset<Row> ids = TestStream.in(top.resolve("stream")).add(1, 2).rows();

    Sluice.sink(TestSpark.session(), options)
        .write(ids.select(functions.col("id").as("k" + ODD), functions.lit(ODD).as("p" + ODD)));

    assertThat(TestTable.text(table.read())).containsExactly("2 " + ODD);
    assertThat(Sluice.sink(session, options).read().count()).isOne();
    assertNothingOutside("t", "t_checkpoints");
  }

  @Test
  void inStatements() throws IOException {
    session.conf().set("spark.sql.catalog.pipeline.warehouse", lake.toString());
    session.sql(
        "CREATE TABLE pipeline.s.t (%s INT, n INT) TBLPROPERTIES ('shared.column' = %s, %s = %s)"
            .formatted(
                quoted("k" + PLAIN),
                literal("w" + PLAIN),
                literal("expect_or_quarantine." + PLAIN),
                literal(quoted("k" + PLAIN) + " > 0")));
    session.conf().set("spark.pipeline.writer_id", TWIN);
    session.sql("INSERT INTO pipeline.s.t VALUES (1, 1)");
    session.conf().set("spark.pipeline.writer_id", ODD);
    session.sql("INSERT OVERWRITE pipeline.s.t VALUES (1, 2), (2, 2), (0, 2)");
    session.sql("DELETE FROM pipeline.s.t WHERE %s = 1".formatted(quoted("k" + PLAIN)));

    assertThat(TestTable.local(lake.resolve("s/t")).rows())
        .containsExactly(ODD + " 2 2", TWIN + " 1 1");
    assertThat(TestTable.text(session.sql("CALL pipeline.system.writers('pipeline.s.t')")))
        .satisfiesExactly(
            writer -> assertThat(writer).startsWith(ODD),
            writer -> assertThat(writer).startsWith(TWIN));
    for (String name : List.of("pipeline.`..`.t", "pipeline.s." + quoted(PLAIN), quoted(PLAIN))) {
      assertThatThrownBy(
              () -> session.range(1).write().format("pipeline").option("table_name", name).save())
          .hasMessageContaining("NAME_INVALID");
    }
    assertNothingOutside("s/t", "s/t_quarantine");
  }

  @Test
  void inTheCommentsOfAViewOfTheSessionCatalog() {
    Map<String, String> view =
        Map.of("table_name", "odd_view", "table_type", "view", "metadata.columns.n.comment", ODD);
    Sluice.sink(session, view).write(session.sql("SELECT 1 AS n"));
    try {
      assertThat(session.table("odd_view").schema().apply("n").getComment().get()).isEqualTo(ODD);
    } finally {
      Sluice.sink(session, view).purge();
    }
  }

  @Test
  void aPartitionColumnThatWouldHidePlainFilesIsRefused() throws IOException {
    TestTable folder = TestTable.local(Files.createDirectories(lake).resolve("t"));
    TestWrite write = folder.write("format", "parquet").partitionBy(quoted(PLAIN));

    folder.refusesAtOnce(
        ErrorCode.LAYOUT_INVALID,
        () -> write.append(TestSpark.ids(1).withColumn(PLAIN, functions.lit(1))),
        "hidden");
  }

  @Test
  void inTheRunner() throws IOException {
    TestPipeline project = new TestPipeline(lake);

    project.write(
        "pipeline.yaml",
        """
        name: %1$s
        nodes:
          - name: %1$s
            transformer: {nodes: [expr: %2$s]}
            expectations: [{name: %1$s, expr: n > 0, action: quarantine}]
            sinks: [{table_name: s.t, shared: true}]
          - name: s.t
            transformer: {nodes: [expr: SELECT 7 AS n]}
          - name: %3$s
            source: {node_name: %1$s, as_stream: true, filter: %4$s, selects: [k, %5$s]}
            sinks: [table_name: s.streamed]
          - name: both
            transformer: {nodes: [expr: SELECT n FROM s.t UNION ALL SELECT n FROM `s.t`]}
            sinks: [table_name: s.both]
          - name: view
            source: {node_name: %1$s}
            transformer: {nodes: [expr: "SELECT * FROM {df}"]}
            sinks: [{table_name: s.view, table_type: view}]
        """
            .formatted(
                yaml(ODD),
                yaml("SELECT " + literal(ODD) + " AS k, 1 AS n UNION ALL SELECT 'rejected', 0"),
                yaml(TWIN),
                yaml("k = " + literal(ODD)),
                yaml(literal(ODD) + " AS text")));

    RunResult result = Pipeline.load(session, lake).run();

    assertThat(result.succeeded()).as("%s", result).isTrue();
    assertThat(TestTable.local(project.table("s/t")).rows())
        .containsExactly("%1$s.%1$s %1$s 1".formatted(ODD));
    assertThat(TestTable.local(project.table("s/streamed")).rows())
        .containsExactly(ODD + " " + ODD);
    assertThat(TestTable.local(project.table("s/both")).rows()).containsExactly("1", "7");
    session.conf().set("spark.sql.catalog.pipeline.warehouse", project.table("").toString());
    assertThat(TestTable.text(session.table("pipeline.s.view"))).containsExactly(ODD + " 1");
    assertNothingOutside(
        "pipeline.yaml", ".sluice/tables/s", ".sluice/checkpoints", ".sluice/system");
  }

  private static TestWrite write(TestTable table, String writer, String name) {
    return table
        .writer(writer)
        .with("shared.column", "w" + name)
        .with("expect_or_quarantine." + ODD, quoted("s" + name) + "." + quoted(name) + " >= 0")
        .partitionBy(quoted(name));
  }

  private static TestWrite merge(TestWrite write, String name) {
    return write
        .with("merge_cdc_options.primary_keys", quoted("k" + name))
        .with("merge_cdc_options.order_by", quoted("o" + name))
        .with("merge_cdc_options.delete_where", quoted("s" + name) + "." + quoted(name) + " = 0");
  }

  /** Each has a key, a sequence and a value in a struct, and all have the same partition. */
  private static Dataset<Row> rows(String name, String values) {
    return TestSpark.values("k, o, v", values)
        .select(
            functions.col("k").as("k" + name),
            functions.col("o").as("o" + name),
            functions.struct(functions.col("v").as(name)).as("s" + name),
            functions.lit(ODD).as(name));
  }

  private static List<String> stored(TestTable table, String name) {
    assertThat(table.rows(quoted(name))).containsOnly(ODD);
    return table.rows(quoted("w" + name), quoted("k" + name), quoted("s" + name) + ".*");
  }

  private static String yaml(String text) {
    return new ObjectMapper().valueToTree(text.replace("${", "$${")).toString();
  }

  private void assertNothingOutside(String... places) throws IOException {
    List<Path> allowed =
        Stream.concat(Stream.of(places).map(lake::resolve), Stream.of(top.resolve("stream")))
            .toList();
    try (Stream<Path> all = Files.walk(top)) {
      assertThat(all)
          .allMatch(
              path ->
                  allowed.stream().anyMatch(own -> path.startsWith(own) || own.startsWith(path)));
    }
  }
}
