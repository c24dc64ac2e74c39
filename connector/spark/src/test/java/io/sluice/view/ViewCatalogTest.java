package io.sluice.view;

import static io.sluice.source.Reading.assertFails;
import static io.sluice.source.Reading.define;
import static io.sluice.testing.TestTable.text;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.sluice.error.ErrorCode;
import io.sluice.testing.TestSpark;
import java.util.List;
import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.api.Test;

class ViewCatalogTest {
  @Test
  void theCatalogListsDescribesAndDropsViewsAndRefusesTheRest() {
    SparkSession own = TestSpark.session().newSession();
    define("Orders", own.range(1).toDF());

    assertThat(text(own.sql("SHOW NAMESPACES IN pipeline"))).containsExactly("default", "live");
    assertThat(text(own.sql("SHOW TABLES IN pipeline.live"))).containsExactly("live Orders false");
    assertThat(text(own.sql("DESCRIBE pipeline.live.orders"))).containsExactly("id bigint null");
    for (String statement :
        List.of(
            "INSERT INTO live.orders VALUES (1)",
            "UPDATE pipeline.live.orders SET id = 1",
            "MERGE INTO live.orders t USING (SELECT 1 AS id) s ON t.id = s.id WHEN MATCHED THEN"
                + " DELETE",
            "CREATE TABLE pipeline.live.other (id INT)",
            "CREATE OR REPLACE TABLE pipeline.live.orders AS SELECT 1 AS id",
            "ALTER TABLE live.orders ADD COLUMN note STRING",
            "ALTER TABLE pipeline.live.orders RENAME TO other",
            "CREATE NAMESPACE pipeline.live.inner",
            "DROP NAMESPACE pipeline.live CASCADE")) {
      assertFails(ErrorCode.UNSUPPORTED, () -> own.sql(statement), "virtual view");
    }
    assertThatThrownBy(() -> own.sql("SHOW TABLES IN pipeline.sales"))
        .hasMessageContaining("SCHEMA_NOT_FOUND");

    own.sql("USE pipeline.live");
    assertThat(text(own.table("orders"))).containsExactly("0");
    own.sql("DROP VIEW pipeline.live.orders");
    own.sql("DROP VIEW IF EXISTS pipeline.live.orders");
    assertThat(text(own.sql("SHOW TABLES"))).isEmpty();
  }
}
