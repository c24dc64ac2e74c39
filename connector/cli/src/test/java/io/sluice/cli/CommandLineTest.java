package io.sluice.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.sluice.cli.output.RowPrinter;
import io.sluice.cli.session.EmbeddedSpark;
import io.sluice.error.PipelineException;
import io.sluice.pipeline.PipelineSpec;
import io.sluice.testing.TestPipeline;
import io.sluice.testing.TestSpark;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.io.Writer;
import java.nio.file.Path;
import java.util.Map;
import org.apache.spark.SparkConf;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

class CommandLineTest {
  private static final String AWKWARD_ROW =
      "SELECT 10 AS id, 'a,\"b\"\\nc' AS id, '' AS empty, NULL AS none, array(1, 2) AS list";

  private final StringWriter out = new StringWriter();
  private final StringWriter err = new StringWriter();

  @Test
  void helpGoesToStandardOutput() {
    assertThat(execute("sql", "--help")).isZero();
    assertThat(out.toString()).contains("PIPELINE QUERY", "--format", "--var");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "init",
        "validate",
        "plan",
        "run",
        "reset",
        "sql",
        "test",
        "history",
        "report",
        "quarantine",
        "quarantine list",
        "quarantine replay",
        "maintain",
        "tables",
        "tables list",
        "tables adopt",
        "tables release",
        "tables drop",
        "tables rename"
      })
  void helpHasAnExample(String command) {
    assertThat(execute((command + " --help").split(" "))).isZero();
    assertThat(out.toString()).containsSubsequence("Example", "  sluice %s ".formatted(command));
  }

  @Test
  void misuseExitsWithTwoAndRepeatsNoValue() {
    assertThat(execute()).isEqualTo(2);
    assertThat(execute("sql", "p", "--format", "xml", "SELECT 1")).isEqualTo(2);
    assertThat(execute("run", "p", "--cnof", "key=hunter2")).isEqualTo(2);
    assertThat(execute("run", "absent.yaml")).isEqualTo(2);

    assertThat(out.toString()).isEmpty();
    assertThat(err.toString())
        .contains("'--cnof'", "absent.yaml: [DEFINITION_INVALID] there is no such file")
        .doesNotContain("hunter2", "\tat ");
  }

  @Test
  void validateReportsNoticesErrorsAndBadSelectionsWithoutSpark(@TempDir Path folder) {
    TestPipeline project = new TestPipeline(folder);
    project.write(
        "pipeline.yaml",
        "{name: p, dataframe_backend: POLARS, nodes: [{name: a, source: {table_name: s}}]}");
    assertThat(execute("validate", folder.toString())).isZero();
    assertThat(execute("run", folder.toString(), "--select", "b")).isEqualTo(2);
    assertThat(execute("run", folder.toString(), "--reset-mode", "drop")).isEqualTo(2);
    project.write("pipeline.yaml", "name: p\nnodes: [{name: a, sorce: {}}]");
    assertThat(execute("validate", folder.toString(), "--format", "json")).isEqualTo(2);

    assertThat(out.toString())
        .contains(
            "p is valid: 1 node.",
            "{\"valid\":false,",
            "\"line\":2,\"code\":\"DEFINITION_INVALID\"");
    assertThat(err.toString())
        .contains("pipeline.yaml:1: note: ", "Did you mean 'a'?", "Add --refresh full");
    assertThat(folder.resolve(".sluice")).doesNotExist();
  }

  @Test
  void errorsEscapeTheControlCharactersThatTheyQuote(@TempDir Path folder) {
    new TestPipeline(folder).write("pipeline.yaml", "{name: p, nodes: [], \"\\e[2J\": 1}");

    assertThat(execute("validate", folder.toString())).isEqualTo(2);
    assertThat(err.toString()).contains("\\u001b[2J").doesNotContain("\u001b");
  }

  @Test
  void embeddedSparkIsPrivateUnlessConfigured(@TempDir Path folder) {
    PipelineSpec pipeline =
        new TestPipeline(folder).withNodes("- {name: a, source: {table_name: s}}");

    SparkConf plain = EmbeddedSpark.configuration(pipeline, Map.of());
    SparkConf configured =
        EmbeddedSpark.configuration(pipeline, Map.of("spark.ui.enabled", "true"));

    assertThat(plain.get("spark.driver.bindAddress")).isEqualTo("127.0.0.1");
    assertThat(plain.get("spark.ui.enabled")).isEqualTo("false");
    assertThat(configured.get("spark.ui.enabled")).isEqualTo("true");
  }

  @Test
  void csvQuotesWhatItMustAndTellsEmptyFromNull() {
    assertThat(print(AWKWARD_ROW, RowPrinter.Format.CSV))
        .isEqualTo("id,id,empty,none,list\n10,\"a,\"\"b\"\"\nc\",\"\",,\"[1,2]\"\n");
  }

  @Test
  void csvKeepsFormulasAsTextAndNumbersAsNumbers() {
    String query =
        "SELECT '=1+1' AS `=a`, '+a,b' AS `@b`, '-2+3' AS c, '@x' AS d, '\\t=1' AS e, '\\r=1' AS f,"
            + " -1.5 AS g, '-7' AS h, double('-inf') AS i, 'a=b' AS j";

    assertThat(print(query, RowPrinter.Format.CSV))
        .isEqualTo(
            "'=a,'@b,c,d,e,f,g,h,i,j\n"
                + "'=1+1,\"'+a,b\",'-2+3,'@x,'\t=1,\"'\r=1\",-1.5,-7,-Infinity,a=b\n");
  }

  @Test
  void tableEscapesControlCharactersInCellsAndHeadings() {
    String query = "SELECT concat(chr(27), '[2J', chr(13), chr(155), '\\u202e') AS `a\u0007`";

    assertThat(print(query, RowPrinter.Format.TABLE).lines())
        .containsExactly("a\\u0007", "-".repeat(23), "\\u001b[2J\\r\\u009b\\u202e");
  }

  @Test
  void jsonKeepsNulls() {
    assertThat(print("SELECT 1 AS `a.b`, NULL AS none", RowPrinter.Format.JSON))
        .isEqualTo("{\"a.b\":1,\"none\":null}\n");
  }

  @Test
  void tableKeepsEachRowOnOneLine() {
    assertThat(print(AWKWARD_ROW, RowPrinter.Format.TABLE))
        .isEqualTo(
            """
            id  id        empty  none  list
            --  --------  -----  ----  -----
            10  a,"b"\\nc         NULL  [1,2]
            """);
  }

  @Test
  void tableSaysWhenItLeavesRowsOut() {
    assertThat(print("SELECT * FROM range(1001)", RowPrinter.Format.TABLE)).hasLineCount(1002);
    assertThat(err.toString()).contains("first 1000 rows");
  }

  @ParameterizedTest
  @EnumSource(RowPrinter.Format.class)
  void resultThatCannotBeWrittenFailsTheQuery(RowPrinter.Format format) {
    PrintWriter broken = new PrintWriter(Writer.nullWriter());
    broken.close();
    RowPrinter printer = new RowPrinter(broken, new PrintWriter(err));

    assertThatThrownBy(() -> printer.print(TestSpark.session().sql("SELECT 1"), format))
        .isInstanceOf(PipelineException.class)
        .hasMessageContaining("Standard output did not take");
  }

  private int execute(String... arguments) {
    return Main.execute(arguments, new PrintWriter(out), new PrintWriter(err));
  }

  private String print(String query, RowPrinter.Format format) {
    new RowPrinter(new PrintWriter(out), new PrintWriter(err))
        .print(TestSpark.session().sql(query), format);
    return out.toString();
  }
}
