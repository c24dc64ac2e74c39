package io.sluice.source;

import static io.sluice.testing.TestSpark.session;
import static io.sluice.testing.TestSpark.values;
import static org.assertj.core.api.Assertions.assertThat;

import io.sluice.Sluice;
import io.sluice.testing.TableTest;
import io.sluice.testing.TestSpark;
import io.sluice.testing.TestWrite;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CopyOnWriteArrayList;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.execution.QueryExecution;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.datasources.v2.V2TableWriteExec;
import org.apache.spark.sql.functions;
import org.apache.spark.sql.util.QueryExecutionListener;
import org.junit.jupiter.api.Test;
import scala.jdk.javaapi.CollectionConverters;

class DataSourceV2Test extends TableTest {

  @Test
  void eachModeIsAV2WriteThatReportsItsCountsToTheUi() {
    List<SparkPlan> writes = new CopyOnWriteArrayList<>();
    QueryExecutionListener listener =
        new QueryExecutionListener() {
          @Override
          public void onSuccess(String name, QueryExecution execution, long nanoseconds) {
            Optional.of(execution.executedPlan())
                .filter(V2TableWriteExec.class::isInstance)
                .ifPresent(writes::add);
          }

          @Override
          public void onFailure(String name, QueryExecution execution, Exception failure) {}
        };
    Dataset<Row> rows = values("id, p", "(1, 'a'), (2, 'a'), (-1, 'a')");
    TestWrite write = table.write("expect_or_drop.positive", "id > 0").partitionBy("p");
    TestSpark.drainEvents();
    session().listenerManager().register(listener);
    try {
      assertThat(TestSpark.jobsOf(() -> write.append(rows)))
          .as("one scan, and no job to commit")
          .isEqualTo(1);
      write.overwrite(rows);
      write.with("partitionOverwriteMode", "dynamic").overwrite(rows);
      TestSpark.drainEvents();
    } finally {
      session().listenerManager().unregister(listener);
    }

    assertThat(writes)
        .map(plan -> plan.nodeName().split(" ")[0]) // Spark 4.2 adds the table.
        .containsExactly("AppendData", "OverwriteByExpression", "OverwritePartitionsDynamic");
    Map<String, Long> metrics = new HashMap<>();
    CollectionConverters.asJava(writes.get(0).metrics())
        .forEach((name, metric) -> metrics.put(name, metric.value()));
    assertThat(metrics)
        .containsAllEntriesOf(
            Map.of(
                "rows in",
                3L,
                "rows written",
                2L,
                "rows dropped",
                1L,
                "rows failing positive",
                1L,
                "commits by kernel",
                1L));
  }

  @Test
  void conditionThatSparkPushesDownIsAppliedWhole() throws Exception {
    table.write().append(values("id, p", "(1, 'a'), (2, 'b'), (5, 'b')"));

    values("id, p", "(7, 'c')")
        .writeTo("delta.`%s`".formatted(table.path()))
        .option("expect_or_drop.positive", "id > 0")
        .overwrite(functions.expr("p = 'a' OR id + 1 > 5"));

    assertThat(table.rows()).containsExactly("2 b", "7 c");
    assertThat(Sluice.lastResult(session()).orElseThrow().expectations()).hasSize(1);
  }
}
