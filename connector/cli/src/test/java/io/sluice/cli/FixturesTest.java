package io.sluice.cli;

import static org.assertj.core.api.Assertions.assertThat;

import io.sluice.cli.FixtureProject.Outcome;
import java.io.IOException;
import java.nio.file.Path;
import javax.xml.parsers.DocumentBuilderFactory;
import javax.xml.xpath.XPathFactory;
import org.apache.commons.io.FileUtils;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.w3c.dom.Document;

/** What fixtures give, compare and report. */
class FixturesTest {
  private FixtureProject project;

  @BeforeEach
  void open(@TempDir Path base) {
    project = new FixtureProject(base);
  }

  @Test
  void aFailureShowsItsRowsInTheTerminalAndInJUnitXml() throws Exception {
    project.nodes(
        """
        - name: a
          source: {table_name: raw}
          expectations: [{name: positive, expr: id > 0, action: drop}]
        """);
    project.write("tests/raw.csv", "id,name\n1,tea\n2,\n2,\n3,\"\"\n0,gone\n4,\"<\u001b[2J>\"\n");
    project.fixtures(
        """
        - name: "<b> & \\e"
          node: a
          given: {raw: raw.csv}
          expect:
            rows: [{id: 1, name: tea}, {id: 2}, {id: 3, name: 'NULL'}]
            dropped: 0
            violations: {positive: 1}
        - {name: unfit, node: a, given: {raw: {schema: id INT, rows: [{id: x}]}}, expect: {error: fit}}
        """);
    Path file = project.base().resolve("reports/junit.xml");

    Outcome outcome = project.test("--junit", file.toString());

    assertThat(outcome.exitCode()).isEqualTo(2);
    assertThat(outcome.text())
        .startsWith(
            """
            FAILED  a: <b> & \\u001b
                tests/t.yaml:6: rows of the output: 1 missing (-), 3 unexpected (+), 2 as expected
                     id  name
                  -  3   "NULL"
                  +  3   ""           (differs in name)
                  +  2   NULL
                  +  4   <\\u001b[2J>
                tests/t.yaml:7: dropped rows: expected 0, but got 1
            ERROR   a: unfit
                tests/t.yaml:9: [VALUE_INVALID] 'id' is 'x', which does not fit INT.\
            """)
        .endsWith("0 passed, 1 failed, 1 could not run.\n");
    Document xml =
        DocumentBuilderFactory.newDefaultInstance().newDocumentBuilder().parse(file.toFile());
    assertThat(at(xml, "concat(/*/@tests, /*/@failures, /*/@errors, count(//testcase/error))"))
        .isEqualTo("2111");
    assertThat(at(xml, "//testcase[failure]/@name")).isEqualTo("<b> & \\u001b");
    assertThat(at(xml, "//failure")).contains("+  4   <\\u001b[2J>");
  }

  @Test
  void anExpectedErrorMustHappenAndAnyOtherFails() {
    project.nodes(
        """
        - name: a
          source: {table_name: raw}
          expectations: [{name: positive, expr: id > 0, action: fail}]
        """);
    project.fixtures(
        """
        - {name: met, node: a, given: {raw: [{id: 0}]}, expect: {error: positive}}
        - {name: absent, node: a, given: {raw: [{id: 1}]}, expect: {error: positive}}
        - {name: other, node: a, given: {raw: [{key: 1}]}, expect: {error: disk full}}
        - {name: unforeseen, node: a, given: {raw: [{key: 1}]}, expect: {rows: []}}
        - {name: renamed, node: a, given: {raw: [{id: 1}]}, expect: {rows: [{ids: 1}], schema: id STRING}}
        """);

    Outcome outcome = project.test();

    assertThat(outcome.exitCode()).isEqualTo(1);
    assertThat(outcome.text())
        .containsSubsequence(
            "ok      a: met",
            "FAILED  a: absent",
            "but the node succeeded",
            "FAILED  a: other",
            "expected an error with 'disk full', but it is",
            "FAILED  a: unforeseen",
            "pipeline.yaml:5: node 'a' failed: [EXPRESSION_INVALID] Cannot write to 'a'",
            "FAILED  a: renamed",
            "expected the columns (id string), but they are (id bigint)",
            "the output has no column 'ids'. Did you mean 'id'?",
            "1 passed, 4 failed.");
  }

  @Test
  void errorsNameTheRealSinksAndInputs() {
    project.nodes(
        """
        - name: a
          source: {table_name: raw}
          sinks: [{table_name: shop.orders, schema_definition: id INT NOT NULL}]
        - name: b
          source: {path: landing, format: csv, schema: id INT, reader_kwargs: {mode: FAILFAST}}
          sinks: [{path: out/b}]
        """);
    project.write("tests/bad.csv", "id\nseven\n");
    project.fixtures(
        """
        - {name: met, node: a, given: {raw: [{id: null}]}, expect: {error: "'shop.orders'"}}
        - {name: sink, node: a, given: {raw: [{id: 1}, {id: null}]}, expect: {rows: []}}
        - {name: file, node: b, given: {source: {files: bad.csv}}, expect: {rows: []}}
        """);

    assertThat(project.test().text())
        .contains("ok      a: met", "Cannot write to 'shop.orders'", "source/bad.csv")
        .doesNotContain("scratch");
  }

  @Test
  void valuesAreComparedByTheirTypes() {
    project.nodes(
        "- {name: a, sources: [{table_name: raw}], transformer: {nodes: [{expr: 'SELECT *, 0.1D +"
            + " 0.2D AS sum FROM {df}'}]}}");
    project.fixtures(
        """
        - name: types
          node: a
          given:
            raw:
              schema: d DECIMAL(5, 2), t TIMESTAMP, s STRUCT<x INT, l ARRAY<DATE>>, m MAP<STRING, INT>, b BINARY, v VARIANT, i INTERVAL DAY
              rows: [{d: 1.5, t: '2024-01-01 12:00', s: {x: 1, l: [2024-01-02]}, m: {p: 1, q: 2}, b: hi, v: '{"k": 1}', i: 2}]
          expect:
            rows: [{D: 1.50, t: '2024-01-01T13:00+01:00', s: {l: [2024-01-02], x: 1}, m: {q: 2, p: 1}, b: hi, v: '{"k":1}', i: 2, sum: 0.3}]
        """);

    assertPasses(1);
  }

  @Test
  void severalRunsShareTheTableAndTheCheckpoint() {
    project.nodes(
        """
        - name: history
          source: {path: landing, format: jsonl, as_stream: true, schema: 'id INT, city STRING, at INT'}
          sinks:
            - table_name: history
              merge_cdc_options: {primary_keys: id, order_by: at, scd_type: 2}
        """);
    project.write("tests/first.json", "{\"id\": 1, \"city\": \"Turin\", \"at\": 3}\n");
    project.write("tests/late.json", "{\"id\": 1, \"city\": \"Ghent\", \"at\": 2}\n");
    project.fixtures(
        """
        - name: a late event takes its place
          node: history
          given:
            - landing: {files: first.json}
            - landing: {files: late.json}
          expect:
            rows: |
              city,  __start_at, __end_at
              Ghent, 2,          3
              Turin, 3,
        """);

    assertPasses(1);
  }

  @Test
  void inputsHaveTheColumnsThatTheNodesAboveGiveThem() throws IOException {
    Outcome outcome =
        inExample(
            "dlt",
            """
            - name: join
              node: sales_by_city
              given:
                orders: [{customer_id: 1, amount: 2}, {customer_id: 1, amount: 0.5}]
                customers: [{customer_id: 1, city: '007'}]
              expect:
                schema: city STRING, orders BIGINT, revenue DECIMAL(29, 2)
                rows: [{city: '007', orders: 2, revenue: 2.5}]
            """);

    assertThat(outcome.text()).contains("1 passed, 0 failed.");
  }

  @Test
  void aPlumberProjectHasFixturesToo() throws IOException {
    Outcome outcome =
        inExample(
            "plumber",
            """
            - name: rules
              node: intake.v_checked_orders
              given: {v_priced_orders: [{order_id: 1, quantity: 1}, {order_id: 2, quantity: 0}]}
              expect: {rows: [{order_id: 1}], dropped: 1}
            """);

    assertThat(outcome.text()).contains("1 passed, 0 failed.");
  }

  private Outcome inExample(String example, String fixtures) throws IOException {
    FileUtils.copyDirectory(Path.of("../examples", example).toFile(), project.folder().toFile());
    project.fixtures(fixtures);
    return project.test();
  }

  private void assertPasses(int fixtures) {
    Outcome outcome = project.test();
    assertThat(outcome.text()).endsWith(fixtures + " passed, 0 failed.\n");
    assertThat(outcome.exitCode()).isZero();
  }

  private static String at(Document xml, String path) throws Exception {
    return XPathFactory.newDefaultInstance().newXPath().evaluate(path, xml);
  }
}
