package io.sluice;

import io.sluice.bridge.DeltaExtension;
import io.sluice.bridge.Sessions;
import io.sluice.error.ErrorCode;
import io.sluice.error.PipelineException;
import io.sluice.load.SinkParser;
import io.sluice.sink.Sink;
import io.sluice.spec.Mode;
import io.sluice.table.PipelineTable;
import java.util.Map;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SQLContext;
import org.apache.spark.sql.SaveMode;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.connector.catalog.Table;
import org.apache.spark.sql.connector.catalog.TableProvider;
import org.apache.spark.sql.connector.expressions.Transform;
import org.apache.spark.sql.sources.BaseRelation;
import org.apache.spark.sql.sources.CreatableRelationProvider;
import org.apache.spark.sql.sources.DataSourceRegister;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.util.CaseInsensitiveStringMap;

/** The data source behind {@code format("pipeline")}. Spark finds it by itself. */
public final class PipelineSource
    implements TableProvider, CreatableRelationProvider, DataSourceRegister {

  @Override
  public String shortName() {
    return "pipeline";
  }

  @Override
  public boolean supportsExternalMetadata() {
    return true;
  }

  /** Spark asks for a schema only when it has no frame to write. */
  @Override
  public StructType inferSchema(CaseInsensitiveStringMap options) {
    throw new PipelineException(
        ErrorCode.UNSUPPORTED,
        "This version of format(\"pipeline\") only writes batches.",
        "Read the table with format(\"delta\").");
  }

  @Override
  public Table getTable(StructType schema, Transform[] partitioning, Map<String, String> options) {
    return PipelineTable.unclaimed(
        () -> new Sink(SparkSession.active(), SinkParser.parse(options, Mode.APPEND)),
        schema,
        result -> Sluice.publishResult(SparkSession.active(), result));
  }

  /** The sink decides, with an error that names the column. */
  @Override
  public boolean supportsDataType(DataType type) {
    return true;
  }

  @Override
  public BaseRelation createRelation(
      SQLContext context,
      SaveMode mode,
      scala.collection.immutable.Map<String, String> options,
      Dataset<Row> frame) {
    SparkSession session = frame.sparkSession();
    Sluice.forgetResult(session);
    if (!DeltaExtension.isAvailable()) {
      throw new PipelineException(
          ErrorCode.DELTA_MISSING,
          "Sluice needs Delta Lake, which is not on the class path.",
          "Add --packages io.delta:delta-spark_4.1_2.13:4.4.1, or its jars.");
    }
    Sluice.publishResult(
        session,
        BatchSave.run(SinkParser.parse(Sessions.originalOptions(options), modeOf(mode)), frame));
    return new BaseRelation() {
      @Override
      public SQLContext sqlContext() {
        return context;
      }

      @Override
      public StructType schema() {
        return frame.schema();
      }
    };
  }

  private static Mode modeOf(SaveMode mode) {
    return switch (mode) {
      case Append -> Mode.APPEND;
      case Overwrite -> Mode.OVERWRITE;
      case ErrorIfExists -> Mode.ERROR;
      case Ignore -> Mode.IGNORE;
    };
  }
}
