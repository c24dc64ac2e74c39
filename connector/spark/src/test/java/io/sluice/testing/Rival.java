package io.sluice.testing;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicReference;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.api.java.UDF1;
import org.apache.spark.sql.functions;
import org.apache.spark.sql.types.DataTypes;

/**
 * Runs another writer after a query has chosen its files, and before its write commits. The query
 * calls {@code rival(id)}, which gives the id back; it must have one task, so that the rival has a
 * core.
 */
public final class Rival {
  private static final AtomicReference<Runnable> NEXT = new AtomicReference<>();

  private Rival() {}

  public static void register(SparkSession session) {
    UDF1<Integer, Integer> function =
        id -> {
          Runnable step = NEXT.getAndSet(null);
          if (step != null) { // Spark refuses to plan a query on a task's thread.
            CompletableFuture.runAsync(step, work -> new Thread(work).start()).join();
          }
          return id;
        };
    session
        .udf()
        .register("rival", functions.udf(function, DataTypes.IntegerType).asNondeterministic());
  }

  /** The same rows, which let the rival in when they are computed. */
  public static Dataset<Row> in(Dataset<Row> rows) {
    register(rows.sparkSession());
    return rows.coalesce(1).withColumn("id", functions.expr("rival(id)"));
  }

  /** The write must reach the function. */
  public static void during(Runnable write, Runnable rival) {
    register(TestSpark.session());
    NEXT.set(rival);
    try {
      write.run();
      assertThat(NEXT.get()).as("a rival that never ran").isNull();
    } finally {
      NEXT.set(null);
    }
  }
}
