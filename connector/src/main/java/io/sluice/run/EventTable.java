package io.sluice.run;

import io.sluice.error.ErrorCode;
import io.sluice.error.PipelineException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.Executors;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.types.StructType;

/** The event log's table. Events wait in memory, and are committed together. */
final class EventTable implements AutoCloseable {
  /** DLT's columns. */
  static final StructType COLUMNS =
      StructType.fromDDL(
          """
          id STRING,
          sequence STRUCT<data_plane_id: STRUCT<instance: STRING, seq_no: BIGINT>, control_plane_seq_no: BIGINT>,
          origin STRUCT<pipeline_id: STRING, pipeline_name: STRING, update_id: STRING, flow_id: STRING, flow_name: STRING, dataset_name: STRING, batch_id: BIGINT>,
          timestamp TIMESTAMP, message STRING, level STRING, maturity_level STRING,
          error STRUCT<fatal: BOOLEAN, exceptions: ARRAY<STRUCT<class_name: STRING, message: STRING, error_class: STRING>>>,
          details STRING, event_type STRING\
          """);

  private static final long SECONDS_BETWEEN_COMMITS = 30;

  private final SparkSession session;
  private final String path;
  private final BlockingQueue<Row> waiting = new LinkedBlockingQueue<>();
  private final ScheduledExecutorService timer =
      Executors.newSingleThreadScheduledExecutor(task -> new Thread(task, "sluice-events"));
  private final Consumer<String> onLoss;
  private final List<Row> uncommitted = new ArrayList<>();

  /** A log that cannot be written is reported, and fails no run. */
  @SuppressWarnings("FutureReturnValueIgnored") // The task catches its own failures.
  EventTable(SparkSession session, Path folder, Consumer<String> onLoss) {
    this.session = session;
    this.path = folder.toString();
    this.onLoss = onLoss;
    timer.scheduleWithFixedDelay(
        this::commit, SECONDS_BETWEEN_COMMITS, SECONDS_BETWEEN_COMMITS, TimeUnit.SECONDS);
  }

  void add(Row event) {
    waiting.add(event);
  }

  @Override
  public void close() {
    timer.shutdown();
    boolean wasInterrupted = Thread.interrupted();
    commit()
        .ifPresent(
            reason -> onLoss.accept("the event log lacks this run's last events: " + reason));
    if (wasInterrupted) {
      Thread.currentThread().interrupt();
    }
  }

  /** Gives the reason if it fails; the events then wait for the next time. */
  private synchronized Optional<String> commit() {
    waiting.drainTo(uncommitted);
    try {
      if (!uncommitted.isEmpty()) {
        session
            .createDataFrame(uncommitted, COLUMNS)
            .coalesce(1)
            .write()
            .format("pipeline")
            .mode("append")
            .save(path);
      }
      uncommitted.clear();
      return Optional.empty();
    } catch (Exception failure) { // Spark throws checked exceptions without declaring them.
      PipelineException error = Failures.explain(failure, ErrorCode.STORAGE_FAILED, "");
      if (error.code() == ErrorCode.COMMIT_OUTCOME_UNKNOWN) {
        uncommitted.clear(); // Readers add the counts up, so a gap is better than a repeat.
      }
      return Optional.of(error.problem());
    }
  }
}
