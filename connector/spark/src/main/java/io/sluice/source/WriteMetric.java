package io.sluice.source;

import io.sluice.api.ExpectationResult;
import io.sluice.api.MergeResult;
import io.sluice.api.WriteResult;
import io.sluice.spec.SinkSpec;
import io.sluice.storage.CommittedBy;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.spark.sql.connector.metric.CustomMetric;
import org.apache.spark.sql.connector.metric.CustomSumMetric;
import org.apache.spark.sql.connector.metric.CustomTaskMetric;

/** One figure of a write's result, as the Spark UI shows it. */
public final class WriteMetric extends CustomSumMetric {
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
    List<ExpectationResult> rules =
        sink.expectations().stream()
            .map(rule -> new ExpectationResult(rule.name(), "", 0, 0))
            .toList();
    WriteResult blank =
        new WriteResult(0, 0, 0, 0, "", rules, sink.merge().map(merge -> MergeResult.EMPTY));
    return Stream.of(report(blank))
        .map(value -> new WriteMetric(value.name()))
        .toArray(CustomMetric[]::new);
  }

  static CustomTaskMetric[] report(WriteResult result) {
    List<Value> values = new ArrayList<>();
    values.add(new Value("rows in", result.rowsIn()));
    values.add(new Value("rows written", result.rowsWritten()));
    values.add(new Value("rows quarantined", result.rowsQuarantined()));
    values.add(new Value("rows dropped", result.rowsDropped()));
    Map<String, Long> merged = result.merge().map(MergeResult::counts).orElse(Map.of());
    merged.forEach((outcome, count) -> values.add(new Value("events " + outcome, count)));
    for (ExpectationResult rule : result.expectations()) {
      values.add(new Value("rows failing " + rule.name(), rule.failed()));
    }
    for (String committer : List.of(CommittedBy.KERNEL.label(), CommittedBy.DELTA_SPARK.label())) {
      values.add(
          new Value("commits by " + committer, committer.equals(result.committer()) ? 1 : 0));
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
}
