package io.sluice.source;

import io.sluice.api.ExpectationResult;
import io.sluice.api.MergeResult;
import io.sluice.api.WriteResult;
import io.sluice.spec.SinkSpec;
import io.sluice.storage.CommittedBy;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.spark.sql.connector.metric.CustomMetric;
import org.apache.spark.sql.connector.metric.CustomSumMetric;
import org.apache.spark.sql.connector.metric.CustomTaskMetric;

/** One figure of a write's result, as the Spark UI shows it. */
public final class WriteMetric extends CustomSumMetric {
  private static final List<String> COUNTS =
      List.of("rows in", "rows written", "rows quarantined", "rows dropped");

  private static final List<String> COMMITTERS =
      List.of(CommittedBy.KERNEL.label(), CommittedBy.DELTA_SPARK.label());

  private final String name;

  private record Value(String name, long value) implements CustomTaskMetric {}

  /** The UI makes an instance by reflection, only to add values up. */
  public WriteMetric() {
    this("");
  }

  private WriteMetric(String name) {
    this.name = name;
  }

  /** Those that a write of the sink will report. */
  static CustomMetric[] declare(SinkSpec sink) {
    List<String> names = new ArrayList<>(COUNTS);
    if (sink.merge().isPresent()) {
      MergeResult.EMPTY.counts().keySet().forEach(outcome -> names.add(events(outcome)));
    }
    sink.expectations().forEach(rule -> names.add(failuresOf(rule.name())));
    COMMITTERS.forEach(committer -> names.add(commitsBy(committer)));
    return names.stream().map(WriteMetric::new).toArray(CustomMetric[]::new);
  }

  static CustomTaskMetric[] report(WriteResult result) {
    long[] counts = {
      result.rowsIn(), result.rowsWritten(), result.rowsQuarantined(), result.rowsDropped()
    };
    List<Value> values = new ArrayList<>();
    for (int index = 0; index < counts.length; index++) {
      values.add(new Value(COUNTS.get(index), counts[index]));
    }
    Map<String, Long> merged = result.merge().map(MergeResult::counts).orElse(Map.of());
    merged.forEach((outcome, count) -> values.add(new Value(events(outcome), count)));
    for (ExpectationResult rule : result.expectations()) {
      values.add(new Value(failuresOf(rule.name()), rule.failed()));
    }
    for (String committer : COMMITTERS) {
      values.add(new Value(commitsBy(committer), committer.equals(result.committer()) ? 1 : 0));
    }
    return values.toArray(CustomTaskMetric[]::new);
  }

  @Override
  public String name() {
    return name;
  }

  @Override
  public String description() {
    return name;
  }

  private static String failuresOf(String rule) {
    return "rows failing " + rule;
  }

  private static String commitsBy(String committer) {
    return "commits by " + committer;
  }

  private static String events(String outcome) {
    return "events " + outcome;
  }
}
