package io.sluice.ingest.read;

import io.sluice.catalyst.Sessions;
import io.sluice.error.ErrorCode;
import io.sluice.error.PipelineException;
import io.sluice.format.delta.protocol.DeltaExtension;
import io.sluice.ingest.scan.ReadOnlyFormat;
import io.sluice.interop.Scala;
import io.sluice.interop.Unchecked;
import java.util.Collections;
import java.util.Map;
import org.apache.commons.collections4.map.AbstractReferenceMap.ReferenceStrength;
import org.apache.commons.collections4.map.ReferenceIdentityMap;
import org.apache.hadoop.fs.FileStatus;
import org.apache.spark.sql.SQLContext;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.execution.streaming.Source;
import org.apache.spark.sql.sources.DataSourceRegister;
import org.apache.spark.sql.sources.StreamSourceProvider;
import org.apache.spark.sql.types.StructType;
import scala.Tuple2;
import scala.collection.immutable.Seq;

/**
 * {@code readStream().format("cloudFiles")}. It is a file format too, so that it has {@code
 * _metadata}.
 */
public final class CloudFilesSource extends ReadOnlyFormat
    implements StreamSourceProvider, DataSourceRegister {
  static final String NAME = "cloudFiles";

  /**
   * A query must read the columns that its frame was loaded with, whatever has been stored since.
   * Spark makes a new provider for each call, and only the instance of the options is the same.
   */
  private static final Map<Object, CloudFilesLoad> LOADS =
      Collections.synchronizedMap(
          new ReferenceIdentityMap<>(ReferenceStrength.WEAK, ReferenceStrength.HARD));

  @Override
  public String shortName() {
    return NAME;
  }

  @Override
  public Tuple2<String, StructType> sourceSchema(
      SQLContext context,
      scala.Option<StructType> schema,
      String provider,
      scala.collection.immutable.Map<String, String> options) {
    return new Tuple2<>(NAME, load(context, schema, options).stream().schema());
  }

  @Override
  public Source createSource(
      SQLContext context,
      String metadataPath,
      scala.Option<StructType> schema,
      String provider,
      scala.collection.immutable.Map<String, String> options) {
    return Unchecked.call(() -> load(context, schema, options).start(metadataPath));
  }

  private static CloudFilesLoad load(
      SQLContext context,
      scala.Option<StructType> schema,
      scala.collection.immutable.Map<String, String> options) {
    CloudFilesLoad load = LOADS.get(options);
    if (load == null) {
      DeltaExtension.require(); // Its log stores write the source's state.
      Map<String, String> given = Sessions.originalOptions(options);
      load =
          Unchecked.call(
              () -> CloudFilesLoad.of(context.sparkSession(), given, Scala.optional(schema)));
      LOADS.put(options, load);
    }
    return load;
  }

  /** Only a batch comes here. */
  @Override
  public scala.Option<StructType> inferSchema(
      SparkSession session,
      scala.collection.immutable.Map<String, String> options,
      Seq<FileStatus> files) {
    throw new PipelineException(
        ErrorCode.UNSUPPORTED,
        "cloudFiles reads only streams.",
        "Use readStream, with Trigger.AvailableNow to end once the files are read.");
  }
}
