package io.sluice;

import io.sluice.catalog.NamedTargets;
import io.sluice.catalyst.Sessions;
import io.sluice.format.delta.protocol.DeltaExtension;
import io.sluice.options.WriteContext;
import io.sluice.options.WriteParser;
import io.sluice.shim.Versions;
import io.sluice.source.LastResult;
import io.sluice.source.OpenWrite;
import io.sluice.source.PipelineStream;
import io.sluice.source.ReadRule;
import io.sluice.source.WrittenRelation;
import io.sluice.spec.Mode;
import io.sluice.spec.WriteSpec;
import io.sluice.stream.StreamSink;
import java.util.Map;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SQLContext;
import org.apache.spark.sql.SaveMode;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.connector.catalog.SupportsWrite;
import org.apache.spark.sql.connector.catalog.Table;
import org.apache.spark.sql.connector.catalog.TableProvider;
import org.apache.spark.sql.connector.expressions.Transform;
import org.apache.spark.sql.connector.write.LogicalWriteInfo;
import org.apache.spark.sql.connector.write.WriteBuilder;
import org.apache.spark.sql.sources.BaseRelation;
import org.apache.spark.sql.sources.CreatableRelationProvider;
import org.apache.spark.sql.sources.DataSourceRegister;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.util.CaseInsensitiveStringMap;

/** The data source behind {@code format("pipeline")}. Spark finds it by itself. */
public final class PipelineSource extends StreamSink.Provider
    implements CreatableRelationProvider, TableProvider, DataSourceRegister {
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
    WriteContext batch = WriteContext.batch(modeOf(mode));
    LastResult.publish(
        session,
        () -> OpenWrite.save(parse(session, Sessions.originalOptions(options), batch), frame));
    return new WrittenRelation(context, frame.schema());
  }

  @Override
  protected StreamSink openStream(
      SparkSession session, Map<String, String> options, Mode outputMode) {

    return new PipelineStream(session, parse(session, options, WriteContext.stream(outputMode)));
  }

  /** Views need no Delta; every other sink commits through its log stores. */
  static WriteSpec parse(SparkSession session, Map<String, String> options, WriteContext context) {
    Versions.require();
    WriteSpec spec = WriteParser.parse(options, context, new NamedTargets(session));
    if (!spec.sinks().isEmpty()) {
      DeltaExtension.require();
    }
    return spec;
  }

  private static Mode modeOf(SaveMode mode) {
    return switch (mode) {
      case Append -> Mode.APPEND;
      case Overwrite -> Mode.OVERWRITE;
      case ErrorIfExists -> Mode.ERROR;
      case Ignore -> Mode.IGNORE;
    };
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
