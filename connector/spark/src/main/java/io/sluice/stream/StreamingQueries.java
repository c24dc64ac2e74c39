package io.sluice.stream;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import io.sluice.catalyst.Sessions;
import io.sluice.provenance.QueryScans;
import io.sluice.stored.Json;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Supplier;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.connector.read.streaming.Offset;
import org.apache.spark.sql.connector.read.streaming.SparkDataStream;
import org.apache.spark.sql.execution.streaming.continuous.ContinuousExecution;
import org.apache.spark.sql.execution.streaming.runtime.StreamExecutionContext;
import org.apache.spark.sql.execution.streaming.runtime.StreamingQueryWrapper;
import org.apache.spark.sql.streaming.StreamingQuery;
import org.apache.spark.util.UninterruptibleThread;
import scala.runtime.BoxedUnit;

/** What a stream's sink needs from the running query beyond the V2 interfaces. */
public final class StreamingQueries {
  private StreamingQueries() {}

  /** On a query's own thread. Spark gives a write its batch id only once the tasks have run. */
  public static long currentBatch(SparkSession session) {
    return Long.parseLong(
        Objects.requireNonNull(session.sparkContext().getLocalProperty("streaming.sql.batchId")));
  }

  /** On a query's own thread: what its current batch takes of a source. */
  public static QueryScans.Offsets offsetsOf(
      SparkSession session, String queryId, SparkDataStream source) {
    if (!(session.streams().get(queryId) instanceof StreamingQueryWrapper query)) {
      return QueryScans.Offsets.NONE;
    }
    StreamExecutionContext batch = query.streamingQuery().getLatestExecutionContext();
    return new QueryScans.Offsets(
        parsed(batch.startOffsets().get(source)), parsed(batch.endOffsets().get(source)));
  }

  private static JsonNode parsed(scala.Option<Offset> offset) {
    try {
      return offset.isDefined() ? Json.read(offset.get().json()) : Json.object();
    } catch (JsonProcessingException foreign) {
      return Json.object();
    }
  }

  /** Empty for a query that writes elsewhere, or that runs on a server. */
  public static Optional<StreamSink> sinkOf(StreamingQuery query) {
    return query instanceof StreamingQueryWrapper own
            && own.streamingQuery().sink() instanceof StreamSink sink
        ? Optional.of(sink)
        : Optional.empty();
  }

  /** Holds back the interrupt with which Spark stops a query, so that it cannot tear a commit. */
  public static <T> T undisturbed(Supplier<T> step) {
    return Thread.currentThread() instanceof UninterruptibleThread thread
        ? thread.runUninterruptibly(step::get)
        : step.get();
  }

  /**
   * Runs the commit of a continuous query's epoch. Spark calls that on a thread that has no
   * session, and would only log its failure and run on.
   */
  public static void commitEpoch(SparkSession session, String queryId, Runnable commit) {
    try {
      Sessions.classic(session)
          .withActive(
              () -> {
                commit.run();
                return BoxedUnit.UNIT;
              });
    } catch (Exception failure) {
      if (session.streams().get(queryId) instanceof StreamingQueryWrapper query
          && query.streamingQuery() instanceof ContinuousExecution running) {
        running.stopInNewThread(failure);
      }
      throw failure;
    }
  }
}
