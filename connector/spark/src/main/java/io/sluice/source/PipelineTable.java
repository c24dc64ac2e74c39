package io.sluice.source;

import io.sluice.source.PipelineWriteBuilder.Replaces;
import java.util.Set;
import java.util.function.BiConsumer;
import org.apache.spark.sql.connector.catalog.SupportsWrite;
import org.apache.spark.sql.connector.catalog.TableCapability;
import org.apache.spark.sql.connector.write.LogicalWriteInfo;
import org.apache.spark.sql.connector.write.WriteBuilder;
import org.apache.spark.sql.types.StructType;

/** The V2 table of a target that no catalog has given as Sluice's: a path, or a Delta table. */
public record PipelineTable(
    String name, StructType schema, BiConsumer<PipelineWrite, StructType> onBuilt)
    implements SupportsWrite {
  /** Any schema: rules must see the input before anything is cast or checked for NULL. */
  public static final Set<TableCapability> WRITABLE =
      Set.of(
          TableCapability.BATCH_WRITE,
          TableCapability.TRUNCATE,
          TableCapability.OVERWRITE_BY_FILTER,
          TableCapability.OVERWRITE_DYNAMIC,
          TableCapability.ACCEPT_ANY_SCHEMA);

  @Override
  public Set<TableCapability> capabilities() {
    return WRITABLE;
  }

  @Override
  public WriteBuilder newWriteBuilder(LogicalWriteInfo info) {
    return new PipelineWriteBuilder(
        name, Replaces.NOTHING, write -> onBuilt.accept(write, info.schema()));
  }

  @Override
  public String toString() {
    return "pipeline " + name;
  }
}
