package io.sluice.provenance;

import static org.assertj.core.api.Assertions.assertThat;

import io.sluice.stored.Json;
import io.sluice.testing.TestSpark;
import java.util.List;
import java.util.stream.Stream;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.api.java.UDF1;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructType;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class QueryFingerprintTest {
  private static SparkSession session;

  @BeforeAll
  static void defineStreams() {
    session = TestSpark.session().newSession();
    for (String name : new String[] {"s", "r"}) {
      session
          .readStream()
          .format("rate")
          .load()
          .selectExpr(
              "timestamp AS at",
              "value AS id",
              "value % 2 AS a",
              "value % 3 AS b",
              "string(value) AS k")
          .withWatermark("at", "1 hour")
          .createOrReplaceTempView(name);
    }
    session.range(3).selectExpr("id", "id * 2 AS x").createOrReplaceTempView("d");
    session.udf().register("twice", (UDF1<Long, Long>) n -> n * 2, DataTypes.LongType);
    session.udf().register("thrice", (UDF1<Long, Long>) n -> n * 3, DataTypes.LongType);
  }

  /** Spark numbers, seeds or names each of these anew whenever it analyzes them. */
  @ParameterizedTest
  @ValueSource(
      strings = {
        "SELECT rand() AS r, uuid() AS u, shuffle(array(a, b)) AS s, randstr(3) AS t, uniform(1, 9)"
            + " AS f FROM s",
        "SELECT current_timestamp() AS now, current_date() AS today, current_user() AS who FROM s",
        "SELECT transform(array(a), x -> filter(array(b), y -> y > x)) AS t FROM s",
        "SELECT a BETWEEN 1 AND b AS t, nullif(a, b) AS n, nvl2(a, b, id) AS v, try_divide(a, b) AS"
            + " q, count_if(a > 1) AS c FROM s GROUP BY ALL",
        "WITH c AS (SELECT * FROM s) SELECT c.id FROM c JOIN c AS e USING (id)",
        "SELECT id, (SELECT max(x) FROM d WHERE d.id = s.id) AS m FROM s WHERE id IN (SELECT id"
            + " FROM d)",
        "SELECT window(at, '1 hour', '10 minutes') AS w, count(*) AS n FROM s GROUP BY 1",
        "SELECT session_window(at, '1 hour') AS w, k, count(*) AS n FROM s GROUP BY 1, k",
        "SELECT from_json(k, 'p INT', map('mode', 'FAILFAST')).p AS p, X'01' AS b, e.* FROM s"
            + " LATERAL VIEW posexplode(array(a)) e",
        "SELECT id, row_number() OVER (PARTITION BY x ORDER BY id) AS n FROM d, VALUES (array(1),"
            + " map(1, 2)) v(l, m)",
        "SELECT * FROM d PIVOT (sum(id) FOR x IN (0, 2)) UNION SELECT 1, 2 EXCEPT SELECT 3, 4",
        "SELECT id, x, grouping_id() AS g FROM d GROUP BY ROLLUP (id, x) HAVING count(*) > 0 ORDER"
            + " BY id LIMIT 2"
      })
  void sameQueryHasTheSameFingerprintAlsoOnceItIsStored(String sql) throws Exception {
    assertThat(Json.read(Json.write(of(sql)), QueryFingerprint.class)).isEqualTo(of(sql));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
          SELECT k, sum(a) AS n FROM s GROUP BY k | select /*+ repartition(2) */ T.K, SUM(t.z) N from (select *, a AS z from S) t group by 1 -- x
          SELECT transform(array(a), x -> x + 1) AS t FROM s | SELECT transform(array(a), y -> y + 1) AS t FROM s
          SELECT s.a FROM s JOIN r ON s.id = r.id | SELECT s.a FROM s JOIN r ON r.id = s.id
          SELECT struct(a).a AS t, struct(b) AS u FROM s | SELECT struct(A).A AS T, STRUCT(B) AS u FROM s
          """)
  void spellingChangesNothing(String one, String other) {
    assertThat(of(one)).isEqualTo(of(other));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
          false | SELECT k, sum(a) + 1 AS n, 'x' AS m FROM s GROUP BY k HAVING sum(a) > 1 | SELECT sum(a) AS n, k FROM s GROUP BY k
          false | SELECT t.n, d.x FROM (SELECT count(*) AS n FROM s) t JOIN d | SELECT count(*) AS n FROM s
          false | SELECT s.a + 1 AS n FROM s JOIN r USING (id) | SELECT s.a AS m FROM s JOIN r USING (id)
          false | SELECT count(*) FROM s GROUP BY window(at, '2 hours', '1 hour') | SELECT count(*) FROM (SELECT at FROM s) GROUP BY window(at, '2 hours', '1 hour')
          true | SELECT count(*) FROM s GROUP BY window(at, '2 hours') | SELECT count(*) FROM s GROUP BY window(at, '1 hour')
          true | SELECT p FROM (SELECT sum(a) p, sum(b) q FROM s) | SELECT q AS p FROM (SELECT sum(a) p, sum(b) q FROM s)
          true | SELECT s.a AS n FROM s JOIN r USING (id) | SELECT s.b AS n FROM s JOIN r USING (id)
          true | SELECT s.a FROM s JOIN r USING (id) | SELECT s.a FROM s LEFT JOIN r USING (id)
          true | SELECT count(*) FROM s GROUP BY a, b | SELECT count(*) FROM s GROUP BY b, a
          true | SELECT sum(a) FROM s | SELECT sum(a) FILTER (WHERE k = 'x') FROM s
          true | SELECT count(*) FROM s WHERE k = 'x' | SELECT count(*) FROM s WHERE k = 'X'
          true | SELECT p, q FROM (SELECT sum(a) p, sum(b) q FROM s) | SELECT q, p FROM (SELECT sum(a) p, sum(b) q FROM s)
          true | SELECT p = q FROM (SELECT sum(a) p, sum(b) q FROM s) | SELECT q = p FROM (SELECT sum(a) p, sum(b) q FROM s)
          false | SELECT p, q FROM (SELECT sum(a) p, sum(b) q FROM s) WHERE p > 1 | SELECT q, p FROM (SELECT sum(a) p, sum(b) q FROM s) WHERE p > 2
          false | SELECT p, q, q / p FROM (SELECT sum(a) p, sum(b) q FROM s) | SELECT sum(a), sum(b) FROM s
          true | SELECT k, sum(a) FROM s GROUP BY k | SELECT k, sum(a) FROM s GROUP BY k HAVING k > 'x' AND sum(a) > 1
          false | SELECT n FROM (SELECT k, sum(a) n FROM s GROUP BY k) JOIN d WHERE x > 1 | SELECT sum(a) FROM s GROUP BY k
          true | SELECT s.a FROM s JOIN r USING (id) WHERE s.b > 1 | SELECT s.b FROM s JOIN r USING (id) WHERE s.b > 1 AND s.a > 0
          true | SELECT s.a, r.a, r.b FROM s, r WHERE s.a = r.a | SELECT s.a, r.a, r.b FROM s, r WHERE s.a = r.b
          true | SELECT p.a FROM (SELECT id, struct(a, b) p FROM s) JOIN r USING (id) | SELECT p.b FROM (SELECT id, struct(a, b) p FROM s) JOIN r USING (id)
          true | WITH x AS (SELECT DISTINCT a FROM s), y AS (SELECT DISTINCT b FROM r) SELECT * FROM x UNION ALL SELECT * FROM y | WITH x AS (SELECT DISTINCT a FROM s), y AS (SELECT DISTINCT b FROM r) SELECT * FROM y UNION ALL SELECT * FROM x
          false | SELECT count(*) FROM s GROUP BY from_json(k, 'p INT').p | SELECT count(*) FROM s GROUP BY from_json(k, 'o INT, p INT').p
          true | SELECT count(*) FROM s GROUP BY from_json(k, 'p INT').p | SELECT count(*) FROM s GROUP BY from_json(k, 'p STRING').p
          true | SELECT sum(twice(a)) FROM s | SELECT sum(thrice(a)) FROM s
          false | SELECT a, n, x FROM (SELECT a, count(*) n FROM s GROUP BY a) LEFT JOIN d ON a = id | SELECT a, count(*) n FROM s GROUP BY a
          true | SELECT a, n FROM (SELECT a, count(*) n FROM s GROUP BY a) LEFT JOIN d ON a = id WHERE id > 1 | SELECT a, n FROM (SELECT a, count(*) n FROM s GROUP BY a) LEFT JOIN d ON a = id
          true | SELECT a, n FROM (SELECT a, count(*) n FROM s GROUP BY a) LEFT JOIN d ON a = id WHERE id > 1 | SELECT a, n FROM (SELECT a, count(*) n FROM s GROUP BY a) LEFT JOIN d ON a = id WHERE id > 2
          false | SELECT a, n FROM (SELECT a, count(*) n FROM s GROUP BY a) LEFT JOIN d ON a = id WHERE id IS NULL OR x > 1 | SELECT a, count(*) n FROM s GROUP BY a
          true | SELECT * FROM (SELECT a, count(*) FROM s GROUP BY a) SEMI JOIN d ON a = id | SELECT a, count(*) FROM s GROUP BY a
          true | SELECT * FROM (SELECT a, count(*) FROM s GROUP BY a) WHERE a IN (SELECT id FROM d) | SELECT a, count(*) FROM s GROUP BY a
          true | SELECT a, n FROM (SELECT a, count(*) n FROM s GROUP BY a) JOIN d ON a = id WHERE id = 1 | SELECT a, n FROM (SELECT a, count(*) n FROM s GROUP BY a) JOIN d ON a = id
          true | SELECT max(a) FROM s | SELECT min(a) FROM s
          true | SELECT first(a) FROM s | SELECT first(a, true) FROM s
          true | SELECT DISTINCT a FROM s | SELECT DISTINCT b AS a FROM s
          """)
  void stateDiffersWhereSparkWouldStoreOtherValues(boolean differs, String one, String other) {
    assertThat(of(one).state()).isNotEmpty();
    assertThat(!of(one).state().equals(of(other).state())).isEqualTo(differs);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "md5(concat(n, 'x')) | BIGINT | DECIMAL(26, 6) | true",
        "to_json(struct(n)) | BIGINT | DECIMAL(26, 6) | true",
        "hash(n) | INT | BIGINT | true",
        "string(n) | INT | BIGINT | false",
        "string(bigint(n)) | BIGINT | DECIMAL(26, 6) | false",
        "n + 1 | BIGINT | DECIMAL(26, 6) | false"
      })
  void aWiderTypeRespellsWhatIsMadeFromItsTextOrHash(
      String value, String narrow, String wide, boolean differs) {
    List<QueryFingerprint.Column> columns =
        Stream.of(narrow, wide)
            .map(
                type ->
                    TestSpark.session()
                        .createDataFrame(List.<Row>of(), StructType.fromDDL("n " + type)))
            .map(rows -> QueryFingerprint.of(rows.selectExpr(value + " AS k")).columns().get(0))
            .toList();
    assertThat(columns.get(1).respells(columns.get(0))).isEqualTo(differs);
  }

  @ParameterizedTest
  @ValueSource(strings = {"#cast(k AS INT)", "#to_date(k)", "#to_timestamp(k)"})
  void tolerantFunctionIsAnEditThatTheStateFollows(String form) {
    String sql = "SELECT max(%1$s) AS m FROM s WHERE %1$s IS NULL".formatted(form);
    QueryFingerprint strict = of(sql.replace("#", ""));
    QueryFingerprint tolerant = of(sql.replace("#", "try_"));
    assertThat(tolerant.columns()).isNotEqualTo(strict.columns());
    assertThat(tolerant.rows()).isNotEqualTo(strict.rows());
    assertThat(tolerant.state()).isEqualTo(strict.state());
  }

  @Test
  void itHoldsNoLiteralAndOnlyTheSettingsThatItUses() {
    assertThat(Json.write(of("SELECT 'hunter2' AS p FROM s WHERE k = 'hunter2'")))
        .doesNotContain("hunter2");
    assertThat(of("SELECT id FROM d").settings()).containsOnlyKeys("spark.sql.ansi.enabled");
    assertThat(of("SELECT to_date(at) FROM s").settings())
        .containsKey("spark.sql.session.timeZone");
  }

  private static QueryFingerprint of(String sql) {
    return QueryFingerprint.of(session.sql(sql));
  }
}
