package io.sluice.docs;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.sluice.docs.Page.Block;
import io.sluice.run.Pipeline;
import io.sluice.testing.TestSpark;
import java.io.IOException;
import java.io.StringReader;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.Properties;
import java.util.stream.Stream;
import javax.xml.parsers.DocumentBuilderFactory;
import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.xml.sax.InputSource;

/** Every fenced block of the README and docs/, in order, with one session for each page. */
@Tag("slow")
class ExamplesTest {
  private static final String LANGUAGES =
      "No test covers this block. Open its fence with java, sql, yaml, sh, python, json, xml or"
          + " properties; with text if it is output; or teach ExamplesTest the language.";
  private static final Map<Path, SparkSession> SESSIONS = new HashMap<>();

  @TempDir static Path shared;
  private static JavaExamples compiled;

  @BeforeAll
  static void compile() throws IOException {
    compiled = new JavaExamples(shared);
  }

  @AfterAll
  static void close() throws IOException {
    if (compiled != null) {
      compiled.close();
    }
  }

  static Stream<Block> blocks() {
    return Page.all().stream().flatMap(page -> page.blocks().stream());
  }

  @ParameterizedTest(name = "{0}")
  @MethodSource("blocks")
  void works(Block block, @TempDir Path folder) {
    try {
      check(block, folder);
    } catch (Exception | AssertionError failure) {
      throw new AssertionError("The example at %s fails: %s".formatted(block, failure), failure);
    }
  }

  @Test
  void readmeHasJavaThatRuns() {
    assertThat(Page.all().get(0).blocks())
        .filteredOn(block -> block.language().equals("java"))
        .isNotEmpty()
        .allMatch(Block::runs);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          ruby | puts 1                                      | No test covers this block
          sh   | bin/sluice run shop --refesh full           | --refesh
          sh   | bin/sluice run examples/absent              | examples/absent
          sh   | spark-submit sluice_2.13.jar launch shop    | launch
          sh   | mvn verify -Pabsent                         | profile absent
          sh   | pyspark --jars sluice_2.13-0.0.0.jar        | version 0.0.0
          yaml | source: {table_name: t, as_straem: true}    | as_straem
          sql  | SELECT * FROM absent                        | TABLE_OR_VIEW_NOT_FOUND
          sql  | CREATE STREAMING TABLE t AS SELECT 1 AS one | DEFINITION_INVALID
          """)
  void wrongExampleFailsWithItsPlace(
      String language, String text, String reason, @TempDir Path folder) {
    Block block = new Block(Page.REPOSITORY.resolve("page.md"), 7, language, "", text + "\n");
    assertThatThrownBy(() -> works(block, folder)).hasMessageContainingAll("page.md:7", reason);
  }

  private static void check(Block block, Path folder) throws Exception {
    ShellExamples.checkNames(block);
    switch (block.language()) {
      case "java" -> {
        if (block.runs()) {
          compiled.instanceOf(block).run(block, sessionOf(block), compiled.lakeOf(block));
        }
      }
      case "sql" -> sql(block, folder);
      case "yaml" -> new YamlExamples(folder, compiled.loader()).load(block);
      case "sh" -> ShellExamples.check(block);
      case "python" -> {} // pytest checks it, since this build must need no Python.
      case "json" ->
          new ObjectMapper()
              .enable(DeserializationFeature.FAIL_ON_TRAILING_TOKENS)
              .readTree(block.text());
      case "xml" ->
          DocumentBuilderFactory.newInstance()
              .newDocumentBuilder()
              .parse(new InputSource(new StringReader("<all>" + block.text() + "</all>")));
      case "properties" -> {
        Properties settings = new Properties();
        settings.load(new StringReader(block.text()));
        assertThat(settings).isNotEmpty().doesNotContainValue("");
      }
      default -> assertThat(block.language()).withFailMessage(LANGUAGES).isEqualTo("text");
    }
  }

  private static void sql(Block block, Path folder) throws Exception {
    if (block.has("STREAMING TABLE|MATERIALIZED VIEW|LIVE TABLE|CREATE FLOW")) {
      new YamlExamples(folder, compiled.loader()).load("pipeline.sql", block.text());
      return;
    }
    SparkSession session = sessionOf(block);
    for (String statement : block.text().strip().split(";( *--.*)?(\\R|\\z)")) {
      session.sessionState().sqlParser().parsePlan(statement);
      if (block.runs() && block.has("\\bevent_log\\b")) {
        Pipeline pipeline = Given.pipelineIn(session, folder);
        Given.check(pipeline.run());
        assertThat(pipeline.sql(statement).collectAsList()).isNotEmpty();
      } else if (block.runs()) {
        session.sql(statement).collectAsList();
      }
    }
  }

  private static SparkSession sessionOf(Block block) {
    return SESSIONS.computeIfAbsent(
        block.page(),
        page -> {
          SparkSession session = TestSpark.session().newSession();
          session
              .conf()
              .set(
                  "spark.sql.catalog.pipeline.warehouse",
                  shared + "/warehouse-" + page.getFileName());
          return session;
        });
  }
}
