package io.sluice.source;

import io.sluice.api.MergeResult;
import io.sluice.api.WriteResult;
import io.sluice.spec.SinkSpec;
import io.sluice.storage.CommittedBy;
import java.util.List;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.spark.sql.connector.metric.CustomMetric;
import org.apache.spark.sql.connector.metric.CustomSumMetric;
import org.apache.spark.sql.connector.metric.CustomTaskMetric;

/** One figure of a write's result, as the Spark UI shows it. */
public final class WriteMetric extends CustomSumMetric {
  private static final List<String> COUNTS =
      List.of("rows in", "rows written", "rows quarantined", "rows dropped");

  private final String name;

  private record Value(String name, long value) implements CustomTaskMetric {}

  /** The UI makes an instance by reflection, only to add values up. */
  public WriteMetric() {
    this("");
  }

  private WriteMetric(String name) {
    this.name = name;
  }

  static CustomMetric[] declare(SinkSpec sink) {
    return Stream.of(
            COUNTS.stream(),
            sink.merge().stream()
                .flatMap(merge -> MergeResult.EMPTY.counts().keySet().stream())
                .map(WriteMetric::events),
            sink.expectations().stream().map(rule -> failuresOf(rule.name())),
            Stream.of(CommittedBy.KERNEL, CommittedBy.DELTA_SPARK)
                .map(committer -> commitsBy(committer.label())))
        .flatMap(Function.identity())
        .map(WriteMetric::new)
        .toArray(CustomMetric[]::new);
  }

  static CustomTaskMetric[] report(WriteResult result) {
    long[] counts = {
      result.rowsIn(), result.rowsWritten(), result.rowsQuarantined(), result.rowsDropped()
    };
    return Stream.of(
            IntStream.range(0, counts.length)
                .mapToObj(index -> new Value(COUNTS.get(index), counts[index])),
            result.merge().stream()
                .flatMap(merge -> merge.counts().entrySet().stream())
                .map(count -> new Value(events(count.getKey()), count.getValue())),
            result.expectations().stream()
                .map(rule -> new Value(failuresOf(rule.name()), rule.failed())),
            Stream.of(CommittedBy.KERNEL, CommittedBy.DELTA_SPARK)
                .map(CommittedBy::label)
                .map(
                    committer ->
                        new Value(
                            commitsBy(committer), committer.equals(result.committer()) ? 1 : 0)))
        .flatMap(Function.identity())
        .toArray(CustomTaskMetric[]::new);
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
