package io.sluice.source;

import io.sluice.api.WriteResult;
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
public final class PipelineWriteBuilder
    implements SupportsTruncate, SupportsOverwrite, SupportsDynamicOverwrite {
  private final WritePlanner sink;
  private final StructType input;
  private final OverwriteScope requested;
  private final Consumer<WriteResult> onResult;
  private OverwriteScope scope = new OverwriteScope.Append();

  public PipelineWriteBuilder(
      WritePlanner sink,
      StructType input,
      OverwriteScope requested,
      Consumer<WriteResult> onResult) {
    this.sink = sink;
    this.input = input;
    this.requested = requested;
    this.onResult = onResult;
  }

  @Override
  public WriteBuilder truncate() {
    scope = new OverwriteScope.Everything();
    return this;
  }

  @Override
  public WriteBuilder overwriteDynamicPartitions() {
    scope = new OverwriteScope.Partitions();
    return this;
  }

  /** Filters can hold only a part of some conditions, so the write's own is applied. */
  @Override
  public WriteBuilder overwrite(Filter[] filters) {
    scope = (OverwriteScope.Matching) requested;
    return this;
  }

  @Override
  public Write build() {
    return new PipelineWrite(
        sink.spec(), scope, sink.needsInput() ? sink.plan(input, scope) : null, onResult);
  }
}
