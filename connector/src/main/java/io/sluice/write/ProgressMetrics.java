package io.sluice.write;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.sluice.api.ExpectationResult;
import io.sluice.api.WriteResult;
import java.io.UncheckedIOException;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;

/** A batch's result as the sink metrics of a stream's progress, and back. */
public final class ProgressMetrics {
  private static final String RESULT = "result";
  private static final ObjectMapper JSON =
      new ObjectMapper()
          .setPropertyNamingStrategy(
              com.fasterxml.jackson.databind.PropertyNamingStrategies.SNAKE_CASE);

  private ProgressMetrics() {}

  /** The whole result as JSON, and each figure under a key of its own for monitoring. */
  public static Map<String, String> of(WriteResult result) {
    Map<String, String> metrics = new LinkedHashMap<>();
    metrics.put("rows_in", Long.toString(result.rowsIn()));
    metrics.put("rows_written", Long.toString(result.rowsWritten()));
    metrics.put("rows_quarantined", Long.toString(result.rowsQuarantined()));
    metrics.put("rows_dropped", Long.toString(result.rowsDropped()));
    metrics.put("committer", result.committer());
    for (ExpectationResult rule : result.expectations()) {
      metrics.put("passed." + rule.name(), Long.toString(rule.passed()));
      metrics.put("failed." + rule.name(), Long.toString(rule.failed()));
    }
    metrics.put(RESULT, result.toJson());
    return metrics;
  }

  public static Optional<WriteResult> resultIn(Map<String, String> metrics) {
    String json = metrics.get(RESULT);
    try {
      return json == null || !metrics.containsKey("rows_in")
          ? Optional.empty()
          : Optional.of(JSON.readValue(json, WriteResult.class));
    } catch (JsonProcessingException malformed) {
      throw new UncheckedIOException(malformed);
    }
  }
}
