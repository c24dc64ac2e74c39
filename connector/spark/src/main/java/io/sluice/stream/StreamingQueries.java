package io.sluice.stream;

import io.sluice.catalyst.Sessions;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Supplier;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.execution.streaming.continuous.ContinuousExecution;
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
