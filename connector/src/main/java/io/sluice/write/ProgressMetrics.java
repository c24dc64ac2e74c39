package io.sluice.write;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.sluice.api.ExpectationResult;
import io.sluice.api.MergeResult;
import io.sluice.api.WriteResult;
import java.io.UncheckedIOException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** A batch's result as the sink metrics of a stream's progress, and back. */
public final class ProgressMetrics {
  private static final String RESULT = "result";
  private static final ObjectMapper JSON =
      new ObjectMapper()
          .setPropertyNamingStrategy(
              com.fasterxml.jackson.databind.PropertyNamingStrategies.SNAKE_CASE);

  /** Jackson reads no Optional without a further module. */
  private record Json(
      long rowsIn,
      long rowsWritten,
      long rowsQuarantined,
      long rowsDropped,
      String committer,
      List<ExpectationResult> expectations,
      @Nullable MergeResult merge) {
    WriteResult result() {
      return new WriteResult(
          rowsIn,
          rowsWritten,
          rowsQuarantined,
          rowsDropped,
          committer,
          expectations,
          Optional.ofNullable(merge));
    }
  }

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
    result
        .merge()
        .ifPresent(
            events ->
                events
                    .counts()
                    .forEach((name, count) -> metrics.put("merge." + name, count.toString())));
    metrics.put(RESULT, result.toJson());
    return metrics;
  }

  public static Optional<WriteResult> resultIn(Map<String, String> metrics) {
    String json = metrics.get(RESULT);
    try {
      return json == null || !metrics.containsKey("rows_in")
          ? Optional.empty()
          : Optional.of(JSON.readValue(json, Json.class).result());
    } catch (JsonProcessingException malformed) {
      throw new UncheckedIOException(malformed);
    }
  }
}
