package io.sluice.testing;

import io.sluice.catalyst.Sessions;
import java.io.File;
import java.util.Arrays;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.spark.scheduler.SparkListener;
import org.apache.spark.scheduler.SparkListenerJobStart;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.types.StructType;

/**
 * The one session of all tests. Like a user's, it configures neither Sluice nor Delta's extension.
 */
public final class TestSpark {
  private static SparkSession session;

  private TestSpark() {}

  public static synchronized SparkSession session() {
    if (session == null) {
      // Two attempts for each task, so that every failure test also covers a retry.
      session =
          SparkSession.builder()
              .master("local[2,2]")
              .config("spark.driver.host", "127.0.0.1")
              .config("spark.driver.bindAddress", "127.0.0.1")
              .config("spark.ui.enabled", false)
              .config("spark.serializer", "org.apache.spark.serializer.KryoSerializer")
              .config(
                  "spark.sql.warehouse.dir",
                  new File("target/warehouse", Long.toString(ProcessHandle.current().pid()))
                      .getAbsolutePath())
              .config("spark.sql.session.timeZone", "UTC")
              .config("spark.sql.shuffle.partitions", 1)
              .config("spark.sql.codegen.wholeStage", false)
              .config(GeneratedCode.SETTING, GeneratedCode.INTERPRETED)
              .config("spark.sql.adaptive.enabled", false)
              .config("spark.sql.ui.explainMode", "simple")
              .config("spark.sql.maxPlanStringLength", 200)
              .config("spark.sql.codegen.cache.maxEntries", 2000)
              .config("spark.databricks.delta.snapshotPartitions", 1)
              // Otherwise each VACUUM lists its folder in 10,000 tasks.
              .config("spark.sql.sources.parallelPartitionDiscovery.parallelism", 1)
              .config("spark.hadoop.fs.remote.impl", RemoteFileSystem.class.getName())
              .config("spark.delta.logStore.remote.impl", ScriptedLogStore.class.getName())
              .getOrCreate();
    }
    return session;
  }

  /** Rows from SQL, such as {@code values("id, qty", "(1, 5), (2, NULL)")}. */
  public static Dataset<Row> values(String columns, String rows) {
    return session().sql("SELECT * FROM VALUES %s AS t(%s)".formatted(rows, columns));
  }

  /** One INT column named id. */
  public static Dataset<Row> ids(int... ids) {
    return session()
        .createDataFrame(
            Arrays.stream(ids).mapToObj(id -> RowFactory.create(id)).toList(),
            StructType.fromDDL("id INT"));
  }

  public static void withSetting(String key, String value, Runnable body) {
    Optional<String> before = Sessions.setting(session(), key);
    session().conf().set(key, value);
    try {
      body.run();
    } finally {
      before.ifPresentOrElse(
          old -> session().conf().set(key, old), () -> session().conf().unset(key));
    }
  }

  /** How many Spark jobs an action starts. */
  public static int jobsOf(Runnable action) {
    AtomicInteger jobs = new AtomicInteger();
    SparkListener listener =
        new SparkListener() {
          @Override
          public void onJobStart(SparkListenerJobStart job) {
            jobs.incrementAndGet();
          }
        };
    drainEvents();
    session().sparkContext().addSparkListener(listener);
    try {
      action.run();
      drainEvents();
    } finally {
      session().sparkContext().removeSparkListener(listener);
    }
    return jobs.get();
  }

  public static void drainEvents() {
    try {
      session().sparkContext().listenerBus().waitUntilEmpty();
    } catch (java.util.concurrent.TimeoutException stuck) {
      throw new AssertionError(stuck);
    }
  }
}
