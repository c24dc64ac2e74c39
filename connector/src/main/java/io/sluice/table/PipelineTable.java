package io.sluice.table;

import io.sluice.api.WriteResult;
import io.sluice.sink.Sink;
import io.sluice.write.PipelineWriteBuilder;
import java.util.Set;
import java.util.function.Consumer;
import org.apache.spark.sql.connector.catalog.SupportsWrite;
import org.apache.spark.sql.connector.catalog.TableCapability;
import org.apache.spark.sql.connector.write.LogicalWriteInfo;
import org.apache.spark.sql.connector.write.WriteBuilder;
import org.apache.spark.sql.types.StructType;

/** A sink as a table that Spark's write commands accept. */
public final class PipelineTable implements SupportsWrite {
  // Any schema: rules must see the input before anything is cast or checked for NULL.
  private static final Set<TableCapability> WRITABLE =
      Set.of(
          TableCapability.BATCH_WRITE,
          TableCapability.TRUNCATE,
          TableCapability.OVERWRITE_BY_FILTER,
          TableCapability.OVERWRITE_DYNAMIC,
          TableCapability.ACCEPT_ANY_SCHEMA);

  private final StructType schema;
  private final Sink sink;
  private final Consumer<WriteResult> onResult;

  private PipelineTable(Sink sink, StructType schema, Consumer<WriteResult> onResult) {
    this.schema = schema;
    this.sink = sink;
    this.onResult = onResult;
  }

  public static PipelineTable writable(
      Sink sink, StructType schema, Consumer<WriteResult> onResult) {
    return new PipelineTable(sink, schema, onResult);
  }

  @Override
  public String name() {
    return sink.spec().target().toString();
  }

  @Override
  @SuppressWarnings("deprecation") // Still abstract in effect: columns() is derived from it.
  public StructType schema() {
    return schema;
  }

  @Override
  public Set<TableCapability> capabilities() {
    return WRITABLE;
  }

  @Override
  public WriteBuilder newWriteBuilder(LogicalWriteInfo info) {
    return new PipelineWriteBuilder(sink, info.schema(), onResult);
  }
}
