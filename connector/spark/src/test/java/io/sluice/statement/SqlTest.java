package io.sluice.statement;

import static io.sluice.testing.TestSpark.session;

import io.sluice.Sluice;
import io.sluice.api.WriteResult;
import io.sluice.error.ErrorCode;
import io.sluice.testing.TestTable;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.io.TempDir;

/**
 * Gives each test an empty namespace, which statements call {@code $n}; {@code $t} is its table
 * {@code orders}.
 */
abstract class SqlTest {
  private static final AtomicInteger COUNT = new AtomicInteger();
  private static final String WAREHOUSE = "spark.sql.catalog.pipeline.warehouse";

  protected Path lake;
  protected String database;
  protected String namespace;
  protected String name;
  protected TestTable table;

  protected String catalog() {
    return "pipeline";
  }

  @BeforeEach
  void createNamespace(@TempDir Path folder) {
    lake = folder;
    database = "sales" + COUNT.incrementAndGet();
    namespace = catalog() + "." + database;
    name = namespace + ".orders";
    table = tableOf("orders");
    session().conf().set(WAREHOUSE, lake.resolve("warehouse").toString());
    if (!catalog().equals("pipeline")) {
      sql("CREATE DATABASE $n LOCATION '%s'".formatted(table.folder().getParent()));
    }
  }

  @AfterEach
  void forgetSettings() {
    List.of(WAREHOUSE, "spark.pipeline.writer_id", "spark.sql.sources.partitionOverwriteMode")
        .forEach(session().conf()::unset);
  }

  protected TestTable tableOf(String tableName) {
    return TestTable.local(lake.resolve("warehouse").resolve(database).resolve(tableName));
  }

  /** Gives the last one's result. */
  protected Dataset<Row> sql(String... statements) {
    Dataset<Row> last = null;
    for (String statement : statements) {
      last =
          session()
              .sql(
                  statement
                      .replace("$t", name)
                      .replace("$n", namespace)
                      .replace("$lake", lake.toString()));
    }
    return last;
  }

  protected List<String> query(String statement) {
    return TestTable.text(sql(statement));
  }

  protected List<String> tables() {
    return TestTable.text(sql("SHOW TABLES IN $n").where("NOT isTemporary").select("tableName"));
  }

  /** The statement must change no file in the namespace. */
  protected void refuses(ErrorCode code, String statement, String... mentions) {
    table.refusesWithoutNaming(code, () -> sql(statement).collect(), mentions);
  }

  protected WriteResult result() {
    return Sluice.lastResult(session()).orElseThrow();
  }
}
