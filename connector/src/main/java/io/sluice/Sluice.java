package io.sluice;

import io.sluice.api.WriteResult;
import java.util.Map;
import java.util.Optional;
import java.util.WeakHashMap;
import org.apache.spark.sql.SparkSession;

/** The sink API. Writing itself needs no class: it is {@code df.write().format("pipeline")}. */
public final class Sluice {
  private static final String LAST_RESULT = "spark.pipeline.last_result";

  // For each thread, because threads that share a session overwrite one another's setting.
  private static final ThreadLocal<Map<SparkSession, WriteResult>> RESULTS =
      ThreadLocal.withInitial(WeakHashMap::new);

  private Sluice() {}

  /** The result of the calling thread's last write in this session; empty if that write failed. */
  public static Optional<WriteResult> lastResult(SparkSession session) {
    return Optional.ofNullable(RESULTS.get().get(session));
  }

  static void forgetResult(SparkSession session) {
    RESULTS.get().remove(session);
    session.conf().unset(LAST_RESULT);
  }

  static void publishResult(SparkSession session, WriteResult result) {
    RESULTS.get().put(session, result);
    session.conf().set(LAST_RESULT, result.toJson());
  }
}
