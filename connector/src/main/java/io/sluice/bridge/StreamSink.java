package io.sluice.bridge;

import com.fasterxml.jackson.databind.ObjectMapper;
import io.sluice.spec.Mode;
import io.sluice.spec.SinkOptions;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SQLContext;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.connector.catalog.SupportsWrite;
import org.apache.spark.sql.connector.catalog.TableCapability;
import org.apache.spark.sql.connector.read.streaming.ReportsSinkMetrics;
import org.apache.spark.sql.sources.StreamSinkProvider;
import org.apache.spark.sql.streaming.OutputMode;

/**
 * A stream's sink. Spark tells only a V1 sink's provider about {@code partitionBy}, but writes to
 * any sink that is also a V2 table through its StreamingWrite; so this is both.
 */
public abstract class StreamSink
    implements org.apache.spark.sql.execution.streaming.Sink, SupportsWrite, ReportsSinkMetrics {
  /** What Spark is about to start. */
  public record Query(Dataset<Row> input, Optional<String> name, boolean isContinuous) {}

  /** Has a data source make these sinks. */
  public abstract static class Provider implements StreamSinkProvider {
    /** The options hold the partition columns as those of a batch write do. */
    protected abstract StreamSink openStream(
        SparkSession session, Map<String, String> options, Mode outputMode);

    @Override
    public final org.apache.spark.sql.execution.streaming.Sink createSink(
        SQLContext context,
        scala.collection.immutable.Map<String, String> options,
        scala.collection.immutable.Seq<String> partitionBy,
        OutputMode outputMode) {
      Map<String, String> all = new HashMap<>(Sessions.originalOptions(options));
      if (!partitionBy.isEmpty()) {
        all.put(
            SinkOptions.SPARK_PARTITION_BY.key(),
            new ObjectMapper().valueToTree(Scala.list(partitionBy)).toString());
      }
      return openStream(
          context.sparkSession(),
          all,
          Mode.valueOf(outputMode.toString().toUpperCase(Locale.ROOT)));
    }
  }

  /** Lets a write builder take the output mode update. */
  public interface TakesUpdates
      extends org.apache.spark.sql.internal.connector.SupportsStreamingUpdateAsAppend {}

  private boolean started;

  /**
   * Called once, before the query starts; refusing here fails the user's {@code start()}.
   *
   * @return the query's checkpoint; empty if the sink wants no rows, so that the query stays idle
   */
  protected abstract Optional<String> start(Query query);

  /** False if the session lacks Sluice's extension, which makes that call. */
  protected final boolean isStarted() {
    return started;
  }

  final void markStarted() {
    started = true;
  }

  @Override
  public final Set<TableCapability> capabilities() {
    return Set.of(
        TableCapability.STREAMING_WRITE,
        TableCapability.TRUNCATE,
        TableCapability.ACCEPT_ANY_SCHEMA);
  }

  @Override
  public final void addBatch(long batch, Dataset<Row> rows) {
    throw new IllegalStateException("Spark writes to a V2 table through its StreamingWrite");
  }
}
