package io.sluice.statement;

import static io.sluice.testing.TestSpark.session;
import static org.assertj.core.api.Assertions.assertThat;

import io.sluice.testing.TestTable;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.functions;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** A delete or an overwrite changes exactly the rows that Spark's own filter selects. */
@Tag("slow")
class ConditionPropertyTest extends SqlTest {
  private static final long SEED = Long.getLong("seed", 20240131);
  private static final int ROUNDS = Integer.getInteger("rounds", 12);

  // Some that Spark can push down as filters, and some that it cannot.
  private static final List<String> TESTS =
      List.of(
          "p = 'a'",
          "p IN ('b', NULL)",
          "p IS NULL",
          "p <=> 'c'",
          "upper(p) < 'C'",
          "id + 1 > #",
          "id % 3 = 1",
          "id BETWEEN # AND # + 6",
          "qty < #",
          "qty IS NOT NULL",
          "nullif(qty, 3) > 1",
          "note LIKE '%1%'",
          "note RLIKE '^n[2-5]'",
          "`unit.cost` > 2.5",
          "isnan(`unit.cost`)",
          "box.w = 1",
          "exists(tags, tag -> tag = qty)",
          "CASE WHEN qty > 4 THEN p = 'b' ELSE id < # END",
          "CAST(id AS STRING) > '#'",
          "false");

  private final Random random = new Random(SEED);

  @Test
  void changesExactlyTheSelectedRowsOfItsWriter() {
    Dataset<Row> all =
        session()
            .range(0, 24, 1, 1)
            .selectExpr(
                "CAST(id AS INT) AS id",
                "element_at(array('a', 'b', 'c', NULL), CAST(id % 4 + 1 AS INT)) AS p",
                "CAST(nullif(id % 7, 0) AS INT) AS qty",
                "IF(id % 5 = 0, NULL, concat('n', id)) AS note",
                "IF(id % 9 = 0, double('NaN'), id / 4) AS `unit.cost`",
                "IF(id % 6 = 0, NULL, named_struct('w', id % 2)) AS box",
                "array(1, CAST(id % 5 AS INT)) AS tags",
                "0 AS round");
    all.write()
        .format("pipeline")
        .option("shared.writer_id", "west")
        .partitionBy("p")
        .saveAsTable(name);
    List<String> others = TestTable.text(all.selectExpr("'west'", "id", "round"));

    for (int round = 1; round <= ROUNDS; round++) {
      String condition = condition(2);
      sql("SET spark.pipeline.writer_id=east");
      table.write("reset_mode", "truncate").overwrite(all);
      Dataset<Row> inserted =
          all.where(condition).where("id % 2 = 0").withColumn("round", functions.lit(round));
      Dataset<Row> expected = all.exceptAll(all.where(condition));
      if (round % 2 == 0) {
        sql("DELETE FROM $t WHERE " + condition);
      } else {
        inserted.createOrReplaceTempView("inserted");
        sql(
            "INSERT INTO $t REPLACE WHERE %s SELECT * FROM inserted".formatted(condition),
            "DROP VIEW inserted");
        expected = expected.union(inserted);
      }

      assertThat(table.rows("_pipeline_writer", "id", "round"))
          .as("seed %d, round %d: %s", SEED, round, condition)
          .containsExactlyElementsOf(
              Stream.concat(
                      TestTable.text(expected.selectExpr("'east'", "id", "round")).stream(),
                      others.stream())
                  .toList());
    }
  }

  private String condition(int depth) {
    return switch (depth == 0 ? 0 : random.nextInt(6)) {
      case 0 ->
          TESTS
              .get(random.nextInt(TESTS.size()))
              .replace("#", Integer.toString(random.nextInt(20)));
      case 1 -> "NOT (%s)".formatted(condition(depth - 1));
      case 2, 3 -> "(%s AND %s)".formatted(condition(depth - 1), condition(depth - 1));
      default -> "(%s OR %s)".formatted(condition(depth - 1), condition(depth - 1));
    };
  }
}
