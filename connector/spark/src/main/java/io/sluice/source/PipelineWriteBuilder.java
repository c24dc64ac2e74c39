package io.sluice.source;

import io.sluice.api.WriteResult;
import io.sluice.write.PlannedWrite;
import io.sluice.write.WritePlanner;
import io.sluice.write.ownership.OverwriteScope;
import java.util.function.Consumer;
import org.apache.spark.sql.connector.write.SupportsDynamicOverwrite;
import org.apache.spark.sql.connector.write.SupportsOverwrite;
import org.apache.spark.sql.connector.write.SupportsTruncate;
import org.apache.spark.sql.connector.write.Write;
import org.apache.spark.sql.connector.write.WriteBuilder;
import org.apache.spark.sql.sources.Filter;
import org.apache.spark.sql.types.StructType;

/** Learns from Spark which rows a write replaces. Building has no effect on the table. */
record PipelineWriteBuilder(
    WritePlanner planner,
    StructType input,
    OverwriteScope requested,
    OverwriteScope scope,
    Consumer<WriteResult> onResult)
    implements SupportsTruncate, SupportsOverwrite, SupportsDynamicOverwrite {

  @Override
  public WriteBuilder truncate() {
    return replacing(new OverwriteScope.Everything());
  }

  @Override
  public WriteBuilder overwriteDynamicPartitions() {
    return replacing(new OverwriteScope.Partitions());
  }

  /** Filters can hold only a part of some conditions, so the write's own is applied. */
  @Override
  public WriteBuilder overwrite(Filter[] filters) {
    return replacing((OverwriteScope.Matching) requested);
  }

  @Override
  public Write build() {
    PlannedWrite write = planner.needsInput() ? planner.plan(input, scope) : null;
    return new PipelineWrite(planner.spec(), scope, write, onResult);
  }

  private WriteBuilder replacing(OverwriteScope rows) {
    return new PipelineWriteBuilder(planner, input, requested, rows, onResult);
  }
}
