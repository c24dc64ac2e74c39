package io.sluice.frontend.dlt;

import static io.sluice.frontend.dlt.DltStatementsTest.shown;
import static org.assertj.core.api.Assertions.assertThat;

import io.sluice.pipeline.PipelineSpec;
import java.nio.file.Path;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What Databricks lets a pipeline leave out, or passes over in it. */
class DltShortFormsTest {
  private SqlProject project;

  @BeforeEach
  void createProject(@TempDir Path directory) {
    project = new SqlProject(directory);
  }

  @Test
  void aSqlNotebooksMagicCommandsAreSkippedWithANotice() {
    PipelineSpec pipeline =
        project.load(
            """
            -- MAGIC %python
            -- MAGIC displayHTML('<b>dlt</b>')
            -- COMMAND ----------
            -- MAGIC %run ./setup
            -- COMMAND ----------
            SET spark.sql.shuffle.partitions = auto;
            CREATE LIVE TABLE a AS SELECT 1
            """);

    assertThat(pipeline.nodes()).hasSize(1);
    assertThat(pipeline.notices())
        .singleElement()
        .asString()
        .contains("p/a.sql:1", "%python cells", "%run cells", "shuffle.partitions=auto");
  }

  @Test
  void asMayBeLeftOutAndANameMayBeAnIdentifierClause() {
    String sql =
        """
        SET schema = shop;
        CREATE LIVE TABLE %s COMMENT 'first' %s SELECT 1 AS id;
        CREATE LIVE TABLE %3$s SCHEDULE EVERY 1 DAY %2$s WITH w AS (SELECT 2) SELECT * FROM w;
        CREATE LIVE TABLE c %2$s (SELECT 3)
        """;
    String plain = shown(project.load(sql.formatted("shop.a", "AS", "shop.b")));

    assertThat(
            shown(
                project.load(
                    sql.formatted(
                        "IDENTIFIER('${schema}' || '.a')",
                        "",
                        "IDENTIFIER(concat('shop.', '`b`'))"))))
        .isEqualTo(plain);
  }

  @Test
  void schemaHintsMayStandInThreeQuotes() {
    String sql =
        "CREATE LIVE TABLE a AS FROM read_files('a.csv', schemaHints => %s, quote => '''')";

    assertThat(shown(project.load(sql.formatted("\"\"\"id INT\"\"\""))))
        .isEqualTo(shown(project.load(sql.formatted("'id INT'"))))
        .contains("quote='");
  }

  @Test
  void readFilesTakesTheFormatOfTheFilesThatItWouldRead() {
    project
        .with("in/day=1/a.CSV", "")
        .with("in/_SUCCESS", "")
        .with("mixed/a_1.parquet", "")
        .with("mixed/b_1.jsonl", "");
    String sql =
        """
        CREATE STREAMING TABLE a AS SELECT * FROM STREAM read_files('in'%s);
        CREATE LIVE TABLE b AS SELECT * FROM read_files('mixed/a_*'%s);
        CREATE LIVE TABLE c AS SELECT * FROM read_files('mixed', fileNamePattern => 'b_*'%s);
        """;
    String named =
        sql.formatted(", format => 'csv'", ", format => 'parquet'", ", format => 'json'");

    assertThat(shown(project.load(sql.formatted("", "", ""))))
        .isEqualTo(shown(project.load(named)));
    assertThat(project.with("a.sql", "CREATE LIVE TABLE a AS FROM read_files('mixed')").errors())
        .singleElement()
        .asString()
        .contains("the endings of its files are json and parquet");
  }
}
