package io.sluice.frontend.dlt;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

class DltErrorsTest {
  private static final String CHANGES =
      "CREATE STREAMING TABLE t; APPLY CHANGES INTO t FROM STREAM(s) KEYS (id) ";
  private SqlProject project;

  @BeforeEach
  void createProject(@TempDir Path directory) {
    project = new SqlProject(directory);
  }

  /** A tilde is a line break, and the mistake is on line 2. */
  static Stream<Arguments> mistakes() {
    return """
    CREATE STREAMING TABLE t AS~SELECT * FROM s | streaming table 't' is given a batch query
    CREATE MATERIALIZED VIEW t AS~SELECT * FROM STREAM(s) | materialized view 't' is given a streaming query
    CREATE LIVE TABLE t AS~SELECT * FROM cloud_files('in', 'csv') | is given a streaming query
    CREATE TEMPORARY VIEW v AS SELECT * FROM STREAM s; CREATE LIVE TABLE t AS SELECT *~FROM v | is a stream, but is read as a batch
    CREATE TEMPORARY VIEW v AS SELECT 1; CREATE STREAMING TABLE t AS SELECT *~FROM STREAM v | is a batch, and cannot be streamed
    ~CREATE STREAMING TABLE t | has no query, and no flow writes to it
    CREATE LIVE TABLE orders AS SELECT 1; CREATE LIVE TABLE t AS SELECT *~FROM LIVE.order | Did you mean 'orders'?
    CREATE LIVE TABLE t AS SELECT *~FROM t | reads itself
    CREATE LIVE TABLE t AS SELECT 1;~CREATE STREAMING TABLE T AS SELECT * FROM STREAM s | p/a.sql:1 already defines materialized view 't'
    CREATE LIVE TABLE t AS SELECT 1~CREATE LIVE TABLE u AS SELECT 1 | End the one before it with ';'
    CREATE LIVE TABLE t AS SELECT 1;~CREATE FLOW f AS INSERT INTO t BY NAME SELECT * FROM STREAM s | a flow cannot write to materialized view
    ~CREATE FLOW f AS INSERT INTO t BY NAME SELECT * FROM STREAM s | no table or view named 't'
    CREATE STREAMING TABLE t; CREATE FLOW f AS INSERT INTO t~SELECT * FROM STREAM s | BY NAME
    CREATE STREAMING TABLE t;~CREATE FLOW a.f AS INSERT INTO t BY NAME SELECT 1 | too many parts for a flow's name
    CREATE LIVE TABLE t~WITH ROW FILTER f ON (a) AS SELECT 1 | [UNSUPPORTED] this version does not support row filters
    CREATE LIVE TABLE t (a INT~MASK hide USING COLUMNS (b)) AS SELECT 1 | does not support column masks
    CREATE LIVE TABLE t (CONSTRAINT c EXPECT (a),~CONSTRAINT C EXPECT (b)) AS SELECT 1 | two expectations are named 'C'
    CREATE LIVE TABLE t (CONSTRAINT c EXPECT (a) ON VIOLATION~DROP) AS SELECT 1 | expected DROP ROW, FAIL UPDATE or QUARANTINE, but found 'DROP'
    CREATE LIVE TABLE t (a INT,~b) AS SELECT 1 | column 'b' has no type
    CREATE LIVE TABLE t PARTITIONED BY (a)~CLUSTER BY (b) AS SELECT 1 | both partitioned and clustered
    CREATE TEMPORARY VIEW t~PARTITIONED BY (a) AS SELECT 1 | a view stores no rows
    ~CREATE PRIVATE MATERIALIZED VIEW a.t AS SELECT 1 | has no schema
    CREATE LIVE TABLE~`../t` AS SELECT 1 | cannot be a name
    CREATE LIVE TABLE t AS SELECT~'open | the string has no end
    CREATE LIVE TABLE t AS SELECT~(1 | a parenthesis is never closed
    CREATE LIVE TABLE t AS SELECT 1~/* /* */ | the comment has no end
    SET path = x; CREATE LIVE TABLE t AS SELECT~'${pth}' | [VARIABLE_UNKNOWN] ${pth} has no value. Did you mean 'path'?
    ~DROP TABLE t | a statement that starts with 'DROP'
    CREATE~TABLE t AS SELECT 1 | expected STREAMING TABLE, MATERIALIZED VIEW, VIEW or FLOW
    CREATE LIVE TABLE t AS SELECT * FROM~read_files('in') | names no format, and there is no file to tell it
    CREATE LIVE TABLE t AS SELECT * FROM~read_files('.') | the endings of its files are unknown
    CREATE LIVE TABLE t AS SELECT * FROM~read_files('s3://bucket/in') | only a local folder's files can tell it
    CREATE LIVE TABLE t AS SELECT * FROM read_files('a.csv',~heder => true) | Did you mean 'header'?
    CREATE TEMPORARY VIEW v AS SELECT * FROM STREAM read_files(~lower(x)); CREATE STREAMING TABLE t AS SELECT * FROM STREAM v | expected a string
    ~@ COLUMNS a | have no SEQUENCE BY
    @ SEQUENCE BY a~APPLY AS TRUNCATE WHEN b STORED AS SCD TYPE 2 | only for SCD TYPE 1
    @ SEQUENCE BY a~TRACK HISTORY ON b | only for SCD TYPE 2
    @ SEQUENCE BY a~STORED AS BITEMPORAL | bitemporal
    @ SEQUENCE BY a~COLUMNS TO UPDATE b | does not support COLUMNS TO UPDATE
    @ IGNORE NULL UPDATES ON b SEQUENCE BY a;~CREATE FLOW f AS AUTO CDC INTO t FROM STREAM u KEYS (id) SEQUENCE BY a | differ in the columns whose NULL updates they ignore
    @ SEQUENCE BY a;~CREATE FLOW f AS INSERT INTO t BY NAME SELECT * FROM STREAM s | both appended rows and changes
    @ SEQUENCE BY a;~CREATE FLOW f AS AUTO CDC INTO t FROM STREAM u KEYS (k) SEQUENCE BY a | other KEYS
    @ SEQUENCE BY a;~APPLY CHANGES INTO t FROM STREAM u KEYS (id) SEQUENCE BY a | already has a flow or dataset named 't'
    ~CREATE STREAMING TABLE t (id INT) FLOW AUTO CDC FROM STREAM s KEYS (id) SEQUENCE BY a STORED AS SCD TYPE 2 | lack __START_AT
    @ SEQUENCE BY a COLUMNS b;~CREATE FLOW f AS AUTO CDC INTO t FROM STREAM u KEYS (id) IGNORE NULL UPDATES SEQUENCE BY a COLUMNS c | node 't' (p/a.sql:1) merges into the same table, but only one of them stores column 'c'
    @ SEQUENCE BY a COLUMNS id, b;~CREATE FLOW f AS AUTO CDC INTO t FROM STREAM u KEYS (id) SEQUENCE BY a COLUMNS c, B | only one of them stores column 'c'
    @ SEQUENCE BY a STORED AS SCD TYPE 2;~CREATE FLOW f AS AUTO CDC INTO t FROM STREAM u KEYS (id) SEQUENCE BY a STORED AS SCD TYPE 2 TRACK HISTORY ON * EXCEPT (b) | only one of them tracks column 'b'
    SET spark.a = 1; CREATE LIVE VIEW v AS SELECT 1; SET spark.a = 2;~CREATE LIVE TABLE t AS SELECT * FROM v | spark.a has one value at p/a.sql:1 and another
    CREATE LIVE TABLE t AS SELECT a.s.id,~s.id FROM a.s, b.s | more than one table here is named 's'
    CREATE LIVE TABLE t AS SELECT~a.s.id FROM x.a.s, y.a.s | more than one table here is named 's'
    """
        .lines()
        .map(line -> line.replace("@", CHANGES).replace("~", "\n").split(" \\| ", -1))
        .map(parts -> Arguments.of(parts[0], parts[1]));
  }

  @ParameterizedTest
  @MethodSource("mistakes")
  void mistakeIsOneErrorOnItsLine(String sql, String message) {
    assertThat(project.with("a.sql", sql).errors())
        .singleElement()
        .asString()
        .startsWith("p/a.sql:2: ")
        .contains(message);
  }

  @Test
  void everyFileIsReadAndNoOtherLanguageIsSkipped() {
    project
        .with(
            "a.sql",
            "CREATE LIVE TABLE a AS 1;\n"
                + "CREATE LIVE TABLE b AS SELECT * FROM LIVE.a;\n"
                + "-- COMMAND ----------\n\n"
                + "-- MAGIC %python\n"
                + "-- MAGIC import dlt\n"
                + "-- COMMAND ----------\n"
                + "-- MAGIC %py from pyspark import pipelines as dp\n"
                + "-- MAGIC @dp.table")
        .with("b.scala", "\n\nimport dlt")
        .with(
            "c.ipynb",
            "{\"cells\": [{\"cell_type\": \"code\", \"source\": [\n"
                + "\"# note\\n"
                + "\",\n"
                + "\"import dlt\"]}],\n"
                + "\"metadata\": {\"kernelspec\": {\"language\": \"r\"}}}")
        .with("d.ipynb", "{\n\"cells\": [}")
        .with(
            "e.sql",
            "CREATE LIVE TABLE x AS SELECT * FROM y;\nCREATE LIVE TABLE y AS SELECT * FROM x");

    assertThat(project.errors())
        .extracting(
            error ->
                error
                    .replaceFirst("\\[\\w+] (this version does not support )?", "")
                    .replaceFirst("\\. .*", ""))
        .containsExactly(
            "p/a.sql: Python cannot run without Spark",
            "p/a.sql:1: expected a query, but found '1'",
            "p/a.sql:8: a %py cell",
            "p/b.scala:3: a Scala file",
            "p/c.ipynb:3: a r cell",
            "p/d.ipynb:2: the notebook is not valid JSON",
            "p/e.sql:1: nodes form a cycle: x -> y -> x");
  }

  @Test
  void specIsCheckedLikeAnyDefinition() {
    project.with(
        "spark-pipeline.yaml",
        "name: p\ncatalogue: main\nlibraries:\n- glob: {include: missing/**}\n");

    assertThat(project.errors())
        .satisfiesExactly(
            key -> assertThat(key).contains("spark-pipeline.yaml:2", "Did you mean 'catalog'?"),
            glob -> assertThat(glob).contains("spark-pipeline.yaml:4", "matches no SQL file"));
  }
}
