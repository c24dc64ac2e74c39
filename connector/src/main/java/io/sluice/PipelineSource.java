package io.sluice;

import io.sluice.bridge.DeltaExtension;
import io.sluice.error.ErrorCode;
import io.sluice.error.PipelineException;
import java.util.Map;
import java.util.Set;
import org.apache.spark.sql.connector.catalog.SupportsWrite;
import org.apache.spark.sql.connector.catalog.Table;
import org.apache.spark.sql.connector.catalog.TableCapability;
import org.apache.spark.sql.connector.catalog.TableProvider;
import org.apache.spark.sql.connector.expressions.Transform;
import org.apache.spark.sql.connector.write.LogicalWriteInfo;
import org.apache.spark.sql.connector.write.WriteBuilder;
import org.apache.spark.sql.sources.DataSourceRegister;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.util.CaseInsensitiveStringMap;

/** The data source behind {@code format("pipeline")}. Spark finds it by itself. */
public final class PipelineSource extends WriteProvider
    implements TableProvider, DataSourceRegister {
  static final String NAME = "pipeline";

  @Override
  public String shortName() {
    return NAME;
  }

  @Override
  public boolean supportsExternalMetadata() {
    return true;
  }

  /**
   * Spark asks for a schema only when it has no frame to write, and the session extension has
   * replaced every {@code read} and {@code readStream} before then.
   */
  @Override
  public StructType inferSchema(CaseInsensitiveStringMap options) {
    DeltaExtension.require();
    throw new PipelineException(
        ErrorCode.UNSUPPORTED,
        "Cannot read format(\"pipeline\") in CREATE TEMPORARY VIEW ... USING, or in a session that"
            + " began without Sluice's extension.",
        "Use read, readStream or CREATE TABLE, and give the jar with --jars, --packages or the"
            + " class path.");
  }

  @Override
  public Table getTable(StructType schema, Transform[] partitioning, Map<String, String> options) {
    return new Unclaimed(schema);
  }

  /**
   * Claims nothing, so that Spark hands the whole request to the provider. For a table that claims
   * writes, it refuses the modes error and ignore, and loses a stream's partitionBy.
   */
  private record Unclaimed(StructType schema) implements SupportsWrite {
    @Override
    public WriteBuilder newWriteBuilder(LogicalWriteInfo info) {
      throw new UnsupportedOperationException("It claims no write");
    }

    @Override
    public String name() {
      return NAME;
    }

    @Override
    public Set<TableCapability> capabilities() {
      return Set.of();
    }
  }
}
