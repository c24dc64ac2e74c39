package io.sluice.source;

import io.sluice.api.WriteResult;
import java.util.Map;
import java.util.Optional;
import java.util.WeakHashMap;
import java.util.function.Supplier;
import org.apache.spark.sql.SparkSession;

/** Where a batch write leaves its result. */
public final class LastResult {
  private static final String SETTING = "spark.pipeline.last_result";

  // For each thread, because threads that share a session overwrite one another's setting.
  private static final ThreadLocal<Map<SparkSession, WriteResult>> RESULTS =
      ThreadLocal.withInitial(WeakHashMap::new);

  private LastResult() {}

  public static Optional<WriteResult> of(SparkSession session) {
    return Optional.ofNullable(RESULTS.get().get(session));
  }

  /** A write that fails leaves none. */
  public static void publish(SparkSession session, Supplier<WriteResult> write) {
    clear(session);
    WriteResult result = write.get();
    RESULTS.get().put(session, result);
    session.conf().set(SETTING, result.toJson());
  }

  public static void clear(SparkSession session) {
    RESULTS.get().remove(session);
    session.conf().unset(SETTING);
  }
}
