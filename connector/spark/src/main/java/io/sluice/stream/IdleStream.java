package io.sluice.stream;

import io.sluice.error.ErrorCode;
import io.sluice.error.PipelineException;
import java.util.Map;
import java.util.Set;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.connector.catalog.SupportsRead;
import org.apache.spark.sql.connector.catalog.Table;
import org.apache.spark.sql.connector.catalog.TableCapability;
import org.apache.spark.sql.connector.catalog.TableProvider;
import org.apache.spark.sql.connector.expressions.Transform;
import org.apache.spark.sql.connector.read.InputPartition;
import org.apache.spark.sql.connector.read.PartitionReaderFactory;
import org.apache.spark.sql.connector.read.Scan;
import org.apache.spark.sql.connector.read.ScanBuilder;
import org.apache.spark.sql.connector.read.streaming.MicroBatchStream;
import org.apache.spark.sql.connector.read.streaming.Offset;
import org.apache.spark.sql.connector.read.streaming.ReadLimit;
import org.apache.spark.sql.connector.read.streaming.SupportsTriggerAvailableNow;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.util.CaseInsensitiveStringMap;
import org.jspecify.annotations.Nullable;

/**
 * A source that never has a batch: what the query of a streaming view reads in place of its input.
 */
public final class IdleStream implements TableProvider {
  private static final StructType SCHEMA = new StructType().add("nothing", DataTypes.BooleanType);

  static Dataset<Row> open(SparkSession session) {
    return session.readStream().format(IdleStream.class.getName()).load();
  }

  @Override
  public StructType inferSchema(CaseInsensitiveStringMap options) {
    return SCHEMA;
  }

  @Override
  public Table getTable(StructType schema, Transform[] partitioning, Map<String, String> options) {
    return new Source("idle", SCHEMA, Set.of(TableCapability.MICRO_BATCH_READ));
  }

  private record Source(String name, StructType schema, Set<TableCapability> capabilities)
      implements SupportsRead, Scan {
    @Override
    public ScanBuilder newScanBuilder(CaseInsensitiveStringMap options) {
      return () -> this;
    }

    @Override
    public StructType readSchema() {
      return SCHEMA;
    }

    @Override
    public MicroBatchStream toMicroBatchStream(String checkpoint) {
      return new NoBatches();
    }
  }

  private record NoBatches() implements MicroBatchStream, SupportsTriggerAvailableNow {
    @Override
    public void prepareForTriggerAvailableNow() {}

    @Override
    public @Nullable Offset latestOffset() {
      return null;
    }

    @Override
    public @Nullable Offset latestOffset(Offset start, ReadLimit limit) {
      return null;
    }

    @Override
    public @Nullable Offset initialOffset() {
      return null;
    }

    @Override
    public Offset deserializeOffset(String json) {
      throw noBatch();
    }

    @Override
    public InputPartition[] planInputPartitions(Offset start, Offset end) {
      throw noBatch();
    }

    @Override
    public PartitionReaderFactory createReaderFactory() {
      throw noBatch();
    }

    @Override
    public void commit(Offset end) {}

    @Override
    public void stop() {}

    private static PipelineException noBatch() {
      return new PipelineException(
          ErrorCode.CHECKPOINT_CONFLICT,
          "The query of a view found another stream's checkpoint under its name.",
          "Give it another queryName.");
    }
  }
}
