package io.sluice.catalyst;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.sluice.testing.TestSpark;
import java.util.stream.Collectors;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.api.java.UDF3;
import org.apache.spark.sql.types.DataTypes;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

@Tag("slow")
class DialectTest {
  private static SparkSession session;

  @BeforeAll
  static void defineViews() {
    session = TestSpark.session().newSession();
    session.conf().set("spark.sql.adaptive.enabled", false);
    session.conf().set("spark.sql.codegen.wholeStage", false);
    session.conf().set("spark.sql.shuffle.partitions", 1);
    session.sql(
        "CREATE TEMP VIEW t(id, k, v) AS VALUES (1, 'a', 10), (2, 'a', 20), (3, 'b', 5), (4, 'b',"
            + " 5)");
    session.sql(
        """
        CREATE TEMP VIEW j AS SELECT '{"Owner": "amy", "zip code": 94025, "a.b": 1, "no": null,
          "price": 1.10, "twice": {"a": 1, "A": 2}, "grid": [[1, 2], [3]],
          "books": [{"n": "x"}, {"n": "y", "isbn": "7"}]}' AS raw
        """);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '#',
      quoteCharacter = '~',
      textBlock =
          """
          SELECT * FROM t QUALIFY row_number() OVER (PARTITION BY k ORDER BY id DESC) = 1 ORDER BY 1 # id k v: 2 a 20, 4 b 5
          SELECT id, rank() OVER (ORDER BY v) AS r FROM t x QUALIFY r = 1 AND x.id > 3 # id r: 4 1
          SELECT k FROM t WHERE id > 0 QUALIFY(lag(v, 1) OVER (ORDER BY id) IS NOT NULL) ORDER BY t.v, id LIMIT 2 # k: b, b
          SELECT v * -1 AS w FROM t QUALIFY rank() OVER (ORDER BY w) = 1 # w: -20
          SELECT id, -v AS v FROM t QUALIFY row_number() OVER (ORDER BY v, id) = 1 # id v: 3 -5
          SELECT id, row_number() OVER (ORDER BY id) AS v FROM t QUALIFY v = 1 # id v: 1 1
          SELECT id, sum(v) OVER w AS s FROM t WINDOW w AS (PARTITION BY k), u AS w QUALIFY v = max(v) OVER u ORDER BY s, id # id s: 3 10, 4 10, 2 30
          SELECT k, sum(v) AS v FROM t GROUP BY k HAVING count(*) > 1 QUALIFY rank() OVER (ORDER BY v DESC) = 1 # k v: a 30
          SELECT upper(k) AS u, max(v) AS v FROM t GROUP BY upper(k) QUALIFY rank() OVER (ORDER BY sum(v), upper(k)) < 3 ORDER BY min(id) DESC # u v: B 5, A 20
          SELECT t.k, count(*) AS n FROM t GROUP BY ALL QUALIFY rank() OVER (ORDER BY n, count(*), t.k DESC) = 1 # k n: b 2
          SELECT DISTINCT t.k FROM t QUALIFY row_number() OVER (ORDER BY id) > 1 ORDER BY t.k DESC # k: b, a
          WITH c AS (SELECT id FROM t QUALIFY max(id) OVER () = id) SELECT id FROM c UNION ALL SELECT id FROM t QUALIFY min(id) OVER () = id ORDER BY id # id: 1, 4
          SELECT id FROM t WHERE id IN (SELECT id FROM t QUALIFY rank() OVER (ORDER BY v DESC) <= (SELECT min(id) FROM t)) # id: 2
          SELECT a.id, b.id FROM t a JOIN t b ON a.k = b.k QUALIFY rank() OVER (ORDER BY a.v - b.v) = 1 # id id: 1 2
          SELECT explode(array(id, v)) AS e FROM t QUALIFY rank() OVER (ORDER BY e DESC) = 1 # e: 20
          SELECT id FROM t QUALIFY exists(collect_list(v) OVER (), x -> x = 2 * v) AND id < 3 # id: 1
          SELECT offset FROM (SELECT id AS offset FROM t) QUALIFY offset = max(offset) OVER () LIMIT 1 # offset: 4
          SELECT id, max(v) OVER (PARTITION BY k) AS v FROM t WHERE k = 'a' QUALIFY rank() OVER (ORDER BY v DESC) = 1 # id v: 2 20
          SELECT id, rank() OVER (ORDER BY v) AS r, v + 1 AS w FROM t QUALIFY r = max(r) OVER () AND w > 0 # id r w: 2 4 21
          SELECT a.id FROM t a JOIN t b ON a.id = b.id QUALIFY rank() OVER (ORDER BY a.v) = 1 ORDER BY id DESC # id: 4, 3
          SELECT k FROM t a JOIN t b USING (k) QUALIFY rank() OVER (PARTITION BY b.k ORDER BY a.id, b.id) = 1 ORDER BY k # k: a, b
          SELECT k FROM t QUALIFY count(*) OVER (PARTITION BY struct(*)) = 1 AND k = 'a' # k: a, a
          SELECT 'ß😀 a:b' AS s, /* qualify x:y */ transform(array(raw), x -> x:owner)[0] AS o, CAST(struct(1) AS STRUCT<a:INT>).a AS n FROM j QUALIFY count(*) OVER () = 1 # s o n: ß😀 a:b amy 1
          SELECT id FROM t WHERE id IN (SELECT id FROM t QUALIFY rank() OVER (ORDER BY v) = 1 ORDER BY k, id LIMIT 2) ORDER BY id # id: 3, 4
          SELECT id FROM t QUALIFY min(id) OVER () = id UNION ALL SELECT id FROM t WHERE id = 3 |> ORDER BY id # id: 1, 3
          SELECT qualify.id AS qualify FROM t qualify WHERE id = 1 # qualify: 1
          SELECT raw:owner, raw:['Owner'] AS a, raw:['owner'] AS b, raw:`Zip Code`::int + 1 AS c, raw:`a.b`, raw:no FROM j # owner a b c a.b no: amy amy null 94026 1 null
          SELECT raw:price, raw:price::double AS d, raw:books[1].N, raw:books[0], raw:books[9] AS e, raw:twice['A'] FROM j # price d N books e A: 1.10 1.1 y {"n":"x"} null 2
          SELECT raw:books[*].isbn, raw:grid[*][0] AS a, raw:grid[*][*] AS b, '[5]':[0] AS c, '{':a FROM j # isbn a b c a: [null,"7"] [1,3] [1,2,3] 5 null
          SELECT raw:owner, count(*) AS n FROM j GROUP BY raw:owner HAVING raw:owner = 'amy' # owner n: amy 1
          SELECT raw:owner FROM j GROUP BY raw:owner WITH ROLLUP ORDER BY 1 # owner: null, amy
          SELECT j.raw:books[0]:n FROM j # n: x
          SELECT struct(raw:owner).owner AS o, raw:price::decimal(3, 2), raw:owner?::int AS n FROM j GROUP BY ALL # o price n: amy 1.10 null
          SELECT typeof(v:Owner) AS a, v:Owner::string, v:owner AS b, v:books[1]['n']::string FROM (SELECT parse_json(raw) v FROM j) # a Owner b n: variant amy null y
          SELECT IFF(id = 1, 'iff(', 'no') AS a, charindex('b', 'abab', 3) AS b, getdate() = now() AS c FROM t LIMIT 1 # a b c: iff( 4 true
          WITH st_names (secret) AS (SELECT 1) SELECT secret FROM st_names # secret: 1
          """)
  void aQueryMeansWhatItDoesOnDatabricks(String query, String expected) {
    Dataset<Row> rows = SqlTexts.query(session, query);

    assertThat(
            String.join(" ", rows.columns())
                + ": "
                + rows.collectAsList().stream()
                    .map(row -> row.mkString(" "))
                    .collect(Collectors.joining(", ")))
        .isEqualTo(expected);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '#',
      quoteCharacter = '~',
      textBlock =
          """
          SELECT id FROM t QUALIFY v > 5 # QUALIFY needs a window function
          SELECT id FROM t QUALIFY rank() OVER (ORDER BY v) = 1, id = 2 # QUALIFY takes one condition
          SELECT id FROM t QUALIFY rank() OVER (ORDER BY v) = 1 ORDER BY id id # syntax error at 'id', in line 1
          SELECT k, count(*) FROM t GROUP BY ALL QUALIFY rank() OVER (ORDER BY id) = 1 # `id` cannot be resolved
          SELECT raw:twice.a FROM j # in more than one letter case
          SELECT parse_json(raw):books[*] FROM j # [*] is only for JSON in a STRING
          SELECT from_json(raw, NULL, map('schemaLocationKey', 'a')) FROM j # Databricks' schemaLocationKey
          SELECT ai_tools.mine(id) FROM t # `ai_tools`
          SELECT id:a FROM t # COLUMN_IS_NOT_VARIANT_TYPE
          SELECT h3_longlatash3(id, v, 1) FROM t # Databricks' h3_longlatash3()
          """)
  void aMistakeIsNamed(String query, String message) {
    assertThatThrownBy(() -> SqlTexts.query(session, query).collect())
        .hasStackTraceContaining(message);
  }

  @Test
  void aSessionsOwnFunctionComesFirst() {
    SparkSession own = session.newSession();
    UDF3<Boolean, String, String, String> last = (test, first, second) -> second;
    own.udf().register("iff", last, DataTypes.StringType);
    own.udf().register("ai_query", last, DataTypes.StringType);

    assertThat(
            SqlTexts.query(own, "SELECT iff(true, 'a', 'b') || ai_query(true, 'c', 'd')")
                .first()
                .getString(0))
        .isEqualTo("bd");
  }
}
