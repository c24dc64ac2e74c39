package io.sluice.statement;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.sluice.error.ErrorCode;
import io.sluice.testing.TestTable;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** What statements do to a table's definition, the same in each catalog. */
abstract class DefinitionContract extends SqlTest {
  @Test
  void aQueryThatFailsCreatesAndReplacesNothing() {
    String failing =
        "TABLE $t USING pipeline TBLPROPERTIES ('expect_or_fail.pos' = 'id > 0') AS SELECT -1 AS"
            + " id";
    sql("CREATE TABLE $n.other (id INT) USING pipeline");
    refuses(ErrorCode.EXPECTATION_FAILED, "CREATE " + failing);
    assertThat(tables()).containsExactly("other");
    assertThatThrownBy(() -> sql("REPLACE " + failing)).hasMessageContaining("NOT_FOUND");

    sql(
        "CREATE TABLE $t USING pipeline COMMENT 'old' OPTIONS ('expect_or_drop.big' 'n > 5') AS"
            + " SELECT * FROM VALUES (1), (7) AS t(n)",
        "CREATE TABLE IF NOT EXISTS $t USING pipeline AS SELECT 8 AS n");
    refuses(ErrorCode.EXPECTATION_FAILED, "CREATE OR REPLACE " + failing);
    assertThatThrownBy(() -> sql("CREATE TABLE $t (id INT) USING pipeline"))
        .hasMessageContaining("ALREADY_EXISTS");
    assertThat(table.rows()).containsExactly("7");
    assertThat(table.properties()).containsEntry("expect_or_drop.big", "n > 5");

    sql(
        "REPLACE TABLE $t USING pipeline PARTITIONED BY (p) TBLPROPERTIES ('team' = 'a') AS SELECT"
            + " n AS id, 'x' AS p FROM $t");
    assertThat(table.rows()).containsExactly("7 x");
    assertThat(table.properties()).isEqualTo(Map.of("team", "a"));
    assertThat(table.<String>detail("description")).isNull();

    sql("REPLACE TABLE $t (name STRING NOT NULL) USING pipeline");
    assertThat(table.read().schema().toDDL()).startsWith("name STRING");
    assertThat(table.rows()).isEmpty();
  }

  @Test
  void replacingATableWithTheSameColumnsRemovesItsRulesAndProperties() {
    String rule = "'expect_or_drop.big' = 'n > 5'";
    sql(
        "CREATE TABLE $t (n INT) USING pipeline TBLPROPERTIES (" + rule + ", 'team' = 'a')",
        "CREATE OR REPLACE TABLE $t (n INT) USING pipeline TBLPROPERTIES ('team' = 'a')",
        "INSERT INTO $t VALUES (2)");
    assertThat(table.rows()).containsExactly("2");
    assertThat(table.properties()).isEqualTo(Map.of("team", "a"));

    sql(
        "ALTER TABLE $t SET TBLPROPERTIES (" + rule + ")",
        "CREATE OR REPLACE TABLE $t USING pipeline AS SELECT 3 AS n",
        "INSERT INTO $t VALUES (4)");
    assertThat(table.rows()).containsExactly("3", "4");
    assertThat(table.properties()).isEmpty();
    assertThat(query("SHOW TBLPROPERTIES $t")).noneMatch(row -> row.matches("(team|expect).*"));
  }

  @Test
  void showCreateTableMakesTheSameTableAgain() {
    sql(
        """
        CREATE TABLE $t (id INT NOT NULL COMMENT 'key', code VARCHAR(2)) USING pipeline CLUSTER BY (id) COMMENT 'All orders'
        TBLPROPERTIES ('shared' = 'true', 'expect_or_drop.code' = "code <> 'x'")\
        """);
    String statement = query("SHOW CREATE TABLE $t").get(0);

    sql("DROP TABLE $t", statement);

    assertThat(statement)
        .contains("NOT NULL COMMENT 'key'", "VARCHAR(2)", "All orders")
        .doesNotContain("_pipeline_writer", "LOCATION");
    assertThat(query("SHOW CREATE TABLE $t")).containsExactly(statement);
    assertThat(query("SHOW TBLPROPERTIES $t"))
        .contains("expect_or_drop.code code <> 'x'", "shared true");
    assertThat(query("DESCRIBE EXTENDED $t")).contains("id int key", "Type MANAGED ");
    assertThat(table.<scala.collection.Seq<String>>detail("clusteringColumns").head())
        .isEqualTo("id");
    assertThat(table.schema()).isEqualTo("struct<_pipeline_writer:string,id:int,code:string>");
    refuses(
        ErrorCode.CONSTRAINT_VIOLATED,
        "INSERT INTO $t WITH ('shared.writer_id' = 'east') VALUES (1, 'long')");

    sql(
        "CREATE TABLE $n.other (id INT) USING pipeline CLUSTER BY (id)",
        "REPLACE TABLE $n.other (id INT) USING pipeline");
    assertThat(tableOf("other").<scala.collection.Seq<String>>detail("clusteringColumns").size())
        .isZero();
  }

  @Test
  void alterChangesRulesColumnsAndComments() {
    sql(
        "CREATE TABLE $t (id INT) USING pipeline",
        "ALTER TABLE $t ADD COLUMNS (qty INT COMMENT 'how many')",
        "ALTER TABLE $t ALTER COLUMN id COMMENT 'key'",
        "COMMENT ON TABLE $t IS 'Orders'",
        "ALTER TABLE $t SET TBLPROPERTIES ('expect_or_drop.pos' = 'qty > 0')",
        "INSERT INTO $t VALUES (1, 1), (2, 0)",
        "ALTER TABLE $t UNSET TBLPROPERTIES ('EXPECT_OR_DROP.pos')",
        "INSERT INTO $t VALUES (3, 0)");

    assertThat(table.ids()).containsExactly(1, 3);
    assertThat(query("DESCRIBE $t")).containsExactly("id int key", "qty int how many");
    assertThat(table.<String>detail("description")).isEqualTo("Orders");
    String set = "ALTER TABLE $t SET TBLPROPERTIES ";
    refuses(ErrorCode.EXPRESSION_INVALID, set + "('expect.pos' = 'qyt > 0')", "qyt");
    refuses(
        ErrorCode.OPTION_UNKNOWN, set + "('expect_or_dorp.pos' = 'qty > 0')", "expect_or_drop.pos");
    refuses(ErrorCode.OPTION_UNKNOWN, set + "('merge_cdc_options.orderby' = 'id')", "order_by");
    refuses(ErrorCode.OPTION_INVALID, set + "('shared.writer_id' = 'east')", "one write");
    refuses(ErrorCode.OPTION_INVALID, set + "('sluice.shared.column' = 'id')", "for itself");
    refuses(ErrorCode.SHARING_CONFLICT, set + "('shared' = 'true')", "no owner");
  }

  @Test
  void renameAndDropTakeTheQuarantineAlong() {
    sql(
        "CREATE TABLE $t (id INT) USING pipeline TBLPROPERTIES ('expect_or_quarantine.pos' = 'id >"
            + " 0')",
        "INSERT INTO $t VALUES (1), (-1)",
        "CREATE TABLE $n.taken (id INT) USING pipeline");
    assertThatThrownBy(() -> sql("ALTER TABLE $t RENAME TO taken"))
        .hasMessageContaining("ALREADY_EXISTS");

    sql("ALTER TABLE $t RENAME TO $n.sold");
    assertThat(tables()).containsExactly("sold", "sold_quarantine", "taken");
    assertThat(query("SELECT id FROM $n.sold UNION ALL SELECT id FROM $n.sold_quarantine"))
        .containsExactly("-1", "1");
    sql("INSERT OVERWRITE $n.sold VALUES (-2)");
    assertThat(tableOf("sold_quarantine").ids()).containsExactly(-2);

    sql("DROP TABLE $n.sold", "DROP TABLE IF EXISTS $n.sold");
    assertThat(tables()).containsExactly("taken");
    assertThat(tableOf("sold").folder()).doesNotExist();
    assertThat(tableOf("sold_quarantine").folder()).doesNotExist();
  }

  @Test
  void aLocationOutlivesItsName() {
    TestTable outside = TestTable.local(lake.resolve("out side"));
    sql(
        "CREATE TABLE $t USING pipeline LOCATION '$lake/out side' TBLPROPERTIES"
            + " ('expect_or_quarantine.pos' = 'id > 0') AS SELECT * FROM VALUES (1), (-1) AS t(id)",
        "ALTER TABLE $t RENAME TO sold");
    assertThat(query("SELECT id FROM $n.sold_quarantine")).containsExactly("-1");

    sql("DROP TABLE $n.sold");
    assertThat(tables()).isEmpty();
    assertThat(outside.quarantine().ids()).containsExactly(-1);
    refuses(
        ErrorCode.SCHEMA_MISMATCH,
        "CREATE TABLE $t (other INT) USING pipeline LOCATION '$lake/out side'",
        "id INT");
    refuses(
        ErrorCode.SCHEMA_INVALID,
        "CREATE TABLE $t USING pipeline LOCATION '$lake/nothing'",
        "no Delta table");

    sql(
        "CREATE TABLE $t USING pipeline LOCATION '$lake/out side' TBLPROPERTIES"
            + " ('expect_or_drop.small' = 'id < 9')",
        "INSERT INTO $t VALUES (2), (-2), (20)");
    assertThat(outside.ids()).containsExactly(1, 2);
  }

  @Test
  void defaultsGeneratedAndIdentityColumnsAreFilledIn() {
    sql(
        "CREATE TABLE $t (key BIGINT GENERATED ALWAYS AS IDENTITY, id INT, twice INT GENERATED"
            + " ALWAYS AS (id * 2), note STRING DEFAULT upper('none')) USING pipeline",
        "INSERT INTO $t (id) VALUES (1)",
        "INSERT INTO $t (id, note) VALUES (2, DEFAULT), (3, 'x')",
        "DELETE FROM $t WHERE twice = 6");

    assertThat(table.rows("id", "twice", "note", "key > 0"))
        .containsExactly("1 2 NONE true", "2 4 NONE true");
  }

  @Test
  void badDefinitionsCreateNothing() {
    sql("CREATE TABLE $n.other (id INT) USING pipeline");
    String create = "CREATE TABLE $t (id INT, day DATE) USING pipeline ";

    refuses(
        ErrorCode.EXPRESSION_INVALID, create + "TBLPROPERTIES ('expect.pos' = 'qty > 0')", "qty");
    refuses(ErrorCode.OPTION_INVALID, create + "TBLPROPERTIES ('shared' = 'yes')", "true, false");
    refuses(ErrorCode.OPTION_UNKNOWN, create + "OPTIONS (compresion 'zstd')", "compression");
    refuses(
        ErrorCode.OPTION_INVALID,
        create + "TBLPROPERTIES ('quarantine.table_name' = 'bad')",
        "catalog.schema.table");
    refuses(ErrorCode.LAYOUT_INVALID, create + "PARTITIONED BY (years(day))", "generated column");
    refuses(
        ErrorCode.UNSUPPORTED,
        "CREATE TABLE $t (id INT, CONSTRAINT pos CHECK (id > 0)) USING pipeline",
        "expect_or_fail");
    for (String key : List.of("fs.s3a.secret.key", "quarantine.fs.s3a.secret.key")) {
      assertThat(
              table.refusesWithoutNaming(
                  ErrorCode.OPTION_INVALID,
                  () -> sql(create + "OPTIONS ('%s' 'hush')".formatted(key)),
                  "cannot be stored"))
          .hasMessageNotContaining("hush");
    }
    refuses(
        ErrorCode.OPTION_INVALID,
        create + "TBLPROPERTIES ('quarantine.path' = 'remote://key:hush@bucket/bad')",
        "credential");
    refuses(
        ErrorCode.EXPRESSION_INVALID,
        create
            + "TBLPROPERTIES ('shared' = 'true', 'expect.own' = '_pipeline_writer IS NOT NULL')");
    assertThat(tables()).containsExactly("other");
  }
}
