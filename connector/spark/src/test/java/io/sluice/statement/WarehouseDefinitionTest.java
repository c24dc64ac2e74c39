package io.sluice.statement;

import static io.sluice.testing.TestSpark.session;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.sluice.error.ErrorCode;
import io.sluice.testing.TestSpark;
import io.sluice.testing.TestTable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.apache.spark.sql.AnalysisException;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("slow")
class WarehouseDefinitionTest extends DefinitionContract {
  @Test
  void namespacesNestAndDropOnlyWhatIsTheirs() throws IOException {
    sql(
        "CREATE NAMESPACE $n COMMENT 'Sales'",
        "ALTER NAMESPACE $n SET PROPERTIES ('team' = 'a')",
        "CREATE TABLE $n.eu.orders AS SELECT 1 AS id",
        "CREATE TABLE $t LOCATION '$lake/outside' AS SELECT 2 AS id");
    Path notes = Files.writeString(table.folder().resolveSibling("notes.txt"), "mine");

    assertThat(query("SHOW NAMESPACES IN pipeline")).containsExactly("default", "live", database);
    assertThat(query("SHOW NAMESPACES IN $n")).containsExactly(database + ".eu");
    assertThat(query("DESCRIBE NAMESPACE EXTENDED $n"))
        .contains("Comment Sales", "Properties ((team,a))");
    assertThatThrownBy(() -> sql("CREATE NAMESPACE $n"))
        .hasMessageContaining("SCHEMA_ALREADY_EXISTS");
    assertThatThrownBy(() -> sql("DROP NAMESPACE $n")).hasMessageContaining("SCHEMA_NOT_EMPTY");
    refuses(ErrorCode.NAME_INVALID, "CREATE TABLE $n.eu (id INT)", "is a namespace");
    refuses(ErrorCode.NAME_INVALID, "CREATE TABLE $n.eu.orders.inner (id INT)", "is a table");
    refuses(
        ErrorCode.OPTION_CONFLICT,
        "CREATE TABLE $n.v2 (id INT) LOCATION '%s'".formatted(tableOf("v1").path()),
        "is deleted when dropped");
    Files.move(notes, Files.createDirectory(notes.resolveSibling("raw")).resolve("rows.csv"));
    refuses(
        ErrorCode.NAME_INVALID,
        "CREATE TABLE $n.raw (id INT) LOCATION '$lake/raw'",
        "holds other files");
    refuses(ErrorCode.UNSUPPORTED, "CREATE TABLE $n.files (id INT) USING csv", "Delta tables");

    sql("DROP NAMESPACE $n CASCADE");
    assertThat(query("SHOW NAMESPACES IN pipeline")).containsExactly("default", "live");
    assertThat(notes.getParent().toFile().list()).containsExactly("raw");
    assertThat(TestTable.local(lake.resolve("outside")).ids()).containsExactly(2);
  }

  @Test
  void noNameReachesOutsideTheWarehouse() {
    TestTable outside = TestTable.local(lake.resolve("outside"));
    outside.write().append(1);
    sql("CREATE TABLE $t (id INT)");

    for (String bad :
        List.of(
            "`..`.outside",
            "a.`../../outside`",
            "a.`%s`".formatted(outside.path()),
            "a._delta_log",
            "a.`file:b`",
            "a.`.`")) {
      for (String statement :
          List.of(
              "CREATE OR REPLACE TABLE pipeline.%s (id INT)",
              "CREATE NAMESPACE pipeline.%s", "ALTER TABLE $t RENAME TO %s")) {
        outside.refusesWithoutNaming(ErrorCode.NAME_INVALID, () -> sql(statement.formatted(bad)));
      }
      outside.refusesWithoutNaming(
          ErrorCode.NAME_INVALID,
          () ->
              TestSpark.ids(2)
                  .write()
                  .format("pipeline")
                  .option("table_name", "pipeline." + bad)
                  .save());
      sql(
          "DROP TABLE IF EXISTS pipeline." + bad,
          "DROP NAMESPACE IF EXISTS pipeline.%s CASCADE".formatted(bad));
      assertThatThrownBy(() -> sql("SELECT * FROM pipeline." + bad))
          .isInstanceOf(AnalysisException.class);
    }
    assertThat(outside.ids()).containsExactly(1);
  }

  @Test
  void aBareNameCannotTakeTheFolderOfASessionTable() {
    session().conf().unset("spark.sql.catalog.pipeline.warehouse");

    assertThatThrownBy(() -> sql("CREATE TABLE pipeline.orders (id INT)"))
        .hasMessageContaining("Add a namespace");
    String files = "files" + System.nanoTime();
    sql("CREATE TABLE %s USING parquet AS SELECT 1 AS id".formatted(files));
    assertThatThrownBy(() -> sql("CREATE TABLE pipeline.%s.orders (id INT)".formatted(files)))
        .hasMessageContaining("would lie in");
    sql("DROP TABLE " + files);
  }
}
