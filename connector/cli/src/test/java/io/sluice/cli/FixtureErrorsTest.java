package io.sluice.cli;

import static org.assertj.core.api.Assertions.assertThat;

import io.sluice.cli.FixtureProject.Outcome;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What {@code test} refuses before it starts Spark. */
class FixtureErrorsTest {
  private static final String NODES =
      """
      - name: orders
        source: {table_name: raw}
        expectations: [{name: positive, expr: id > 0, action: quarantine}]
        sinks: [{table_name: orders}]
      - {name: other, source: {node_name: orders}}
      """;

  private FixtureProject project;

  @BeforeEach
  void open(@TempDir Path base) {
    project = new FixtureProject(base);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          node: order, given: {raw: []}, expect: {rows: []} | no node named 'order'. Did you mean 'orders'?
          node: orders, expect: {rows: []} | reads 'raw', which is not given
          node: orders, given: {row: []}, expect: {rows: []} | does not read 'row'. Did you mean 'raw'?
          node: orders, given: {raw: [], source: []}, expect: {rows: []} | under another of its names
          node: orders, given: {raw: []} | has no 'expect'
          node: orders, given: {raw: []}, expect: {} | 'expect' checks nothing
          node: orders, given: {raw: []}, expect: {rows: null, dropped: 0} | 'rows' is empty
          node: orders, given: {raw: []}, expect: {row: []} | Did you mean 'rows'?
          node: orders, given: {raw: []}, expect: {rows: [], error: x} | cannot stand beside 'error'
          node: orders, given: {raw: []}, expect: {error: ' '} | 'error'
          node: orders, given: {raw: []}, expect: {dropped: -1} | must be a whole number
          node: orders, given: {raw: []}, expect: {violations: {positiv: 1}} | no rule named 'positiv'
          node: orders, given: {raw: []}, expect: {quarantined: [{_failed_expectations: x}]} | no rule named 'x'
          node: orders, sink: order, given: {raw: []}, expect: {rows: []} | 'sink'
          node: orders, given: {raw: absent.csv}, expect: {rows: []} | there is no file
          node: orders, given: {raw: 7}, expect: {rows: []} | these are no rows
          node: orders, given: {raw: "a,b\\n1\\n"}, expect: {rows: []} | 1 values, but the header has 2
          node: orders, given: {raw: "a,A\\n1,2\\n"}, expect: {rows: []} | lacks or repeats a name
          node: orders, given: {raw: "a\\n\\"1\\n"}, expect: {rows: []} | a quote in the CSV is not closed
          node: orders, given: {raw: {files: t.yaml}}, expect: {rows: []} | only for a source that reads plain files
          node: orders, given: {raw: !use t.yaml }, expect: {rows: []} | has no includes
          """)
  void aMistakeIsReportedOnceWithItsLine(String keys, String message) {
    project.nodes(NODES);
    project.fixtures("- {name: n, %s}".formatted(keys));

    Outcome outcome = project.execute("test");

    assertThat(outcome.exitCode()).isEqualTo(2);
    assertThat(outcome.text())
        .startsWith("tests/t.yaml:2: ")
        .contains(message, "1 error; nothing was run.");
  }

  @Test
  void aMistakeInCsvNamesItsOwnLine() {
    project.nodes(NODES);
    project.write("tests/raw.csv", "id,note\r\n1,\"two\r\nlines\"\r\n\r\n2\r\n");
    project.fixtures(
        """
        - name: n
          node: orders
          given: {raw: raw.csv}
          expect:
            rows: |
              id
              1
              2,3
        """);

    assertThat(project.execute("test").text())
        .contains("tests/raw.csv:5: ", "tests/t.yaml:9: ", "2 errors");
  }

  @Test
  void nothingToRunGetsOneLineAndTheNextCommand() {
    assertRefused(project.execute("test"), "There is no pipeline", "run: sluice init shop");
    project.nodes(NODES);
    assertRefused(project.execute("test"), "There are no fixtures in 'tests'", "run: sluice init");
    project.fixtures("- {name: n, node: orders, given: {raw: []}, expect: {rows: []}}");
    assertRefused(
        project.execute("test", "--select", "ordrs"),
        "Did you mean 'orders'?",
        "Next: sluice plan shop");
    assertRefused(project.execute("test", "--select", "other"), "No fixture", "sluice test shop");
    assertRefused(project.execute("test", "--name", "absent"), "No fixture", "sluice test shop");
    assertRefused(project.execute("test", "--master", "no-such-master"), "Leave --master out");
  }

  @Test
  void junitReplacesNothingButEarlierResults() {
    project.nodes(NODES);
    project.write("orders.xml", "<?xml version='1.0'?><orders/>");
    project.write("results.xml", "<?xml version='1.0'?>\n<testsuites/>");

    assertRefused(junitTo("pipeline.yaml"), "is not JUnit XML");
    assertRefused(junitTo("orders.xml"), "is not JUnit XML");
    assertRefused(junitTo("."), "is a folder");
    assertRefused(junitTo("results.xml"), "There are no fixtures");
  }

  @Test
  void earlierResultsDoNotOutliveARunThatCannotStart() throws IOException {
    Path results = project.folder().resolve("results.xml");
    project.write("results.xml", "<testsuites failures='0'/>");
    assertThat(junitTo("results.xml").exitCode()).isEqualTo(2);
    assertThat(results).doesNotExist();

    project.nodes("- {name: broken}");
    project.write("results.xml", "<testsuites failures='0'/>");
    Files.createSymbolicLink(project.folder().resolve("link.xml"), results);
    assertThat(junitTo("link.xml").exitCode()).isEqualTo(2);
    assertThat(results).isEmptyFile();
  }

  @Test
  void onlyFilesOfThisPipelineCountAndAnyOtherYamlIsAMistake() {
    project.nodes(NODES);
    project.write("tests/_shared.yaml", "anything: 1");
    project.write("tests/theirs.yaml", "{pipeline: q, fixtures: [{node: absent}]}");
    assertThat(project.execute("test").text())
        .contains("it is for the pipeline 'q'", "There are no fixtures");

    project.write("tests/deep/lost.yml", "tests: []");
    assertThat(project.execute("test").text())
        .startsWith("tests/deep/lost.yml:1: ")
        .contains("has no 'fixtures'");
  }

  private Outcome junitTo(String file) {
    return project.execute("test", "--junit", project.folder().resolve(file).toString());
  }

  private static void assertRefused(Outcome outcome, String... parts) {
    assertThat(outcome.exitCode()).isEqualTo(2);
    assertThat(outcome.text()).hasLineCount(1).contains(parts);
  }
}
