package io.sluice;

import io.sluice.api.WriteResult;
import io.sluice.error.PipelineException;
import io.sluice.source.LastResult;
import io.sluice.source.ProgressMetrics;
import io.sluice.stream.StreamSink;
import io.sluice.stream.StreamingQueries;
import java.util.Map;
import java.util.Optional;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.streaming.StreamingQuery;
import org.apache.spark.sql.streaming.StreamingQueryProgress;

/** The sink API. Writing itself needs no class: it is {@code df.write().format("pipeline")}. */
public final class Sluice {

  private Sluice() {}

  /**
   * The result of the calling thread's last batch write in this session; empty if that write
   * failed.
   */
  public static Optional<WriteResult> lastResult(SparkSession session) {
    return LastResult.of(session);
  }

  /**
   * A sink with the options of {@code format("pipeline")}.
   *
   * @throws PipelineException if they are not valid; nothing is stored yet
   */
  public static PipelineSink sink(SparkSession session, Map<String, String> options) {
    return new PipelineSink(session, options);
  }

  /** The result of one batch of a stream, as a listener gets it; empty if no batch ran. */
  public static Optional<WriteResult> resultOf(StreamingQueryProgress progress) {
    return ProgressMetrics.resultIn(progress.sink().metrics());
  }

  /**
   * The results of a query's batches since it was started, added up.
   *
   * @throws IllegalArgumentException if it does not write with {@code format("pipeline")}
   */
  public static WriteResult resultOf(StreamingQuery query) {
    return StreamingQueries.sinkOf(query)
        .map(StreamSink::total)
        .orElseThrow(
            () ->
                new IllegalArgumentException(
                    "Query %s does not write with format(\"pipeline\")".formatted(query.id())));
  }
}
