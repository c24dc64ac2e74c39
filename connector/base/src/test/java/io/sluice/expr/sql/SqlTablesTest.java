package io.sluice.expr.sql;

import static org.assertj.core.api.Assertions.assertThat;

import io.sluice.name.TableName;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class SqlTablesTest {
  @ParameterizedTest
  @CsvSource(
      delimiter = '#',
      quoteCharacter = '^',
      textBlock =
          """
          SELECT * FROM a, b.c x, (d JOIN e ON d.i = e.i), f LEFT ANTI JOIN `g h`.`i``j` USING (k) # a b.c d e f `g h`.`i``j`
          SELECT extract(YEAR FROM d), trim(FROM s), x IS DISTINCT FROM y, t.from FROM t GROUP BY a, b # t
          SELECT 'FROM a', "FROM b" /* FROM c */ FROM d -- FROM e # d
          WITH a AS (SELECT * FROM a), b (x) AS (SELECT * FROM a) SELECT * FROM b, c # a c
          WITH RECURSIVE a AS (SELECT 1 UNION ALL SELECT * FROM a) SELECT * FROM a # ^^
          SELECT (WITH a AS (SELECT 1) SELECT * FROM a) FROM a WHERE x IN (SELECT y FROM b) ORDER BY p, q # a b
          SELECT * FROM range(3), a LATERAL VIEW explode(m) t AS k, v # a
          SELECT * FROM VALUES (NULL, true), (DATE '2024-01-01', false) AS t(a, b), c # c
          SELECT * FROM a, LATERAL (SELECT * FROM b) # a b
          TABLE a UNION ALL TABLE b EXCEPT (FROM c SELECT x, y) # a b c
          FROM a |> WHERE x |> JOIN b ON true |> EXTEND p, q # a b
          SELECT * FROM a PIVOT (sum(x) FOR y IN (p, q)), b # a b
          CREATE TEMP VIEW v AS SELECT * FROM `{df}`, a # a
          DELETE FROM a # ^^
          WITH a AS (SELECT * FROM b) (SELECT * FROM a) # b
          SELECT '😀', /*+ BROADCAST(a) */ 1 FROM bücher, f(1, TABLE(a)), IDENTIFIER('b'), {df} # `bücher` a
          SELECT x AS "y" FROM a WHERE x IN (FROM b SELECT y) # a b
          SELECT x y z, extract(YEAR FROM d) FROM a, b JOIN c ON p IS DISTINCT FROM q # a b c
          WITH a AS (SELECT x y z FROM b), c AS (SELECT * FROM a) SELECT * FROM c, d # b d
          SELECT * FROM STREAM read_files('x') # ^^
          """)
  void tablesAreThoseOfTheFromClauses(String sql, String tables) {
    assertThat(
            SqlTables.in(sql).stream()
                .map(table -> TableName.of(table.name()).toString())
                .collect(Collectors.joining(" ")))
        .isEqualTo(tables);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '#',
      quoteCharacter = '^',
      textBlock =
          """
          SELECT raw.t.id, t.x FROM raw.t WHERE raw.tt > 0 # SELECT t.id, t.x FROM X AS `t` WHERE raw.tt > 0
          SELECT * FROM a b JOIN c AS d # SELECT * FROM X b JOIN X AS d
          SELECT * FROM STREAM(live.a) JOIN STREAM b c ON true # SELECT * FROM X AS `a` JOIN X c ON true
          SELECT * FROM a VERSION AS OF 1 # SELECT * FROM X VERSION AS OF 1
          TABLE a # TABLE X
          SELECT * FROM a WHERE (b) # SELECT * FROM X AS `a` WHERE (b)
          SELECT * FROM a.t JOIN b.t ON a.t.id = b.t.id # SELECT * FROM X AS `a.t` JOIN X AS `b.t` ON `a.t`.id = `b.t`.id
          FROM a.t WHERE EXISTS (FROM u t WHERE t.id = a.t.id) # FROM X AS `a.t` WHERE EXISTS (FROM X t WHERE t.id = `a.t`.id)
          FROM STREAM(a) WATERMARK at DELAY OF INTERVAL 1 MINUTE JOIN b # FROM X WATERMARK at DELAY OF INTERVAL 1 MINUTE AS `a` JOIN X AS `b`
          FROM STREAM a WATERMARK at DELAY OF INTERVAL '1' HOUR e # FROM X WATERMARK at DELAY OF INTERVAL '1' HOUR e
          """)
  void replacedTableKeepsItsAlias(String sql, String expected) {
    assertThat(SqlTables.replace(sql, table -> Optional.of("X"))).isEqualTo(expected);
  }

  @Test
  void viewOfAnEarlierStatementIsNoTable() {
    assertThat(
            SqlTables.in(
                List.of(
                    "CREATE OR REPLACE TEMPORARY VIEW a AS SELECT * FROM a", "SELECT * FROM A, b")))
        .extracting(table -> table.name().get(0))
        .containsExactly("a", "b");
  }

  @Test
  void anyTextGivesAResult() {
    List<String> words =
        List.of(
            "( ) , . ` ' -- a b.c STREAM FROM JOIN WITH AS SELECT TABLE VALUES RECURSIVE @ VIEW"
                .split(" ", -1));
    Random random = new Random(6);
    for (int round = 0; round < 5000; round++) {
      String sql =
          random
              .ints(random.nextInt(12), 0, words.size())
              .mapToObj(words::get)
              .collect(Collectors.joining(" "));
      assertThat(SqlTables.replace(sql, table -> Optional.empty())).isEqualTo(sql);
      assertThat(SqlTables.replace(sql, table -> Optional.of("X")).contains("X"))
          .isEqualTo(!SqlTables.in(sql).isEmpty());
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"cluster", "limit", "offset", "qualify", "window"})
  void aKeywordCanBeAnAlias(String alias) {
    String query = "SELECT %1$s.id FROM %2$s %1$s WHERE id > 1";

    assertThat(SqlTables.replace(query.formatted(alias, "clusters"), table -> Optional.of("v")))
        .isEqualTo(query.formatted(alias, "v"));
  }
}
