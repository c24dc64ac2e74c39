package io.sluice;

import io.sluice.shim.Versions;
import io.sluice.source.ReadRule;
import java.util.Map;
import org.apache.spark.sql.connector.catalog.SupportsWrite;
import org.apache.spark.sql.connector.catalog.Table;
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

  /** Spark asks for one only in a read, which the session extension then replaces. */
  @Override
  public StructType inferSchema(CaseInsensitiveStringMap options) {
    Versions.require();
    ReadRule.requireInstalled();
    return new StructType();
  }

  @Override
  public Table getTable(StructType schema, Transform[] partitioning, Map<String, String> options) {
    Versions.require();
    return new Unclaimed(schema);
  }

  /**
   * Claims no write, so that Spark hands the whole request to the provider. For a table that claims
   * writes, it refuses the modes error and ignore, and loses a stream's partitionBy.
   */
  private record Unclaimed(StructType schema) implements SupportsWrite, ReadRule.Placeholder {
    @Override
    public WriteBuilder newWriteBuilder(LogicalWriteInfo info) {
      throw new UnsupportedOperationException("It claims no write");
    }

    @Override
    public String name() {
      return NAME;
    }
  }
}
