package io.sluice.source;

import io.sluice.catalyst.Plans;
import io.sluice.catalyst.Sessions;
import io.sluice.source.PipelineWriteBuilder.Replaces;
import java.util.Optional;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.V2WriteCommand;
import org.apache.spark.sql.connector.metric.CustomMetric;
import org.apache.spark.sql.connector.metric.CustomTaskMetric;
import org.apache.spark.sql.connector.write.BatchWrite;
import org.apache.spark.sql.connector.write.Write;
import org.jspecify.annotations.Nullable;

/**
 * A batch write as Spark has built it. Spark never shows it the query, without which stale reads
 * and columns by position would go unnoticed, so it refuses to run until it is bound to one.
 */
public final class PipelineWrite implements Write {
  private final String table;
  private final Replaces replaces;
  private @Nullable OpenWrite open;

  PipelineWrite(String table, Replaces replaces) {
    this.table = table;
    this.replaces = replaces;
  }

  /** Empty for any other plan, and until Spark has built the command's write. */
  public static Optional<PipelineWrite> in(LogicalPlan plan) {
    return plan instanceof V2WriteCommand
            && Plans.field(plan, "write").orElse(null) instanceof scala.Some<?> built
            && built.get() instanceof PipelineWrite write
        ? Optional.of(write)
        : Optional.empty();
  }

  public Replaces replaces() {
    return replaces;
  }

  public void bind(OpenWrite opened) {
    open = opened;
  }

  Optional<OpenWrite> open() {
    return Optional.ofNullable(open);
  }

  @Override
  public BatchWrite toBatch() {
    return open().orElseThrow(() -> Sessions.needsExtension("A write to " + table));
  }

  @Override
  public CustomMetric[] supportedCustomMetrics() {
    return open().map(OpenWrite::spec).map(WriteMetric::declare).orElse(new CustomMetric[0]);
  }

  /** From the driver, because the metrics of tasks would count a retried one twice. */
  @Override
  public CustomTaskMetric[] reportDriverMetrics() {
    return open().map(OpenWrite::written).map(WriteMetric::report).orElse(new CustomTaskMetric[0]);
  }

  @Override
  public String description() {
    return open == null ? "pipeline " + table : open.toString();
  }

  @Override
  public String toString() {
    return description();
  }
}
