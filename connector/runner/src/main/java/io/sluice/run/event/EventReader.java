package io.sluice.run.event;

import io.sluice.error.ErrorCode;
import io.sluice.error.PipelineException;
import io.sluice.error.Refusals;
import io.sluice.pipeline.PipelineSpec;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.functions;

/**
 * Reads a pipeline's events: those of the table, and those that a running or killed update has not
 * committed. It writes nothing, and hinders no run.
 */
public final class EventReader {
  private final List<LoggedEvent> journaled = new ArrayList<>();
  private final Set<String> live = new HashSet<>();
  private final Optional<Dataset<Row>> table;

  /** Journals come first: an event leaves them only once the table has it. */
  public EventReader(SparkSession session, PipelineSpec pipeline) {
    try {
      for (Path file : EventJournal.filesOf(pipeline)) {
        if (EventJournal.isLive(file)) {
          live.add(EventJournal.updateOf(file));
        }
        journaled.addAll(EventJournal.read(file));
      }
    } catch (IOException refused) {
      throw Refusals.ofFile(
          "read", pipeline.root().eventLog(), refused, "Check your rights in the root.");
    }
    table = committed(session, pipeline);
  }

  /** Whether the update's process was at work on it when this reader was made. */
  public boolean isLive(String update) {
    return live.contains(update);
  }

  /** The first event of every update, newest first. */
  public List<LoggedEvent> starts() {
    List<LoggedEvent> starts = new ArrayList<>();
    read(
        functions.col("event_type").equalTo("create_update"),
        event -> event.type().equals("create_update"),
        starts::add);
    starts.sort(Comparator.comparingLong(LoggedEvent::micros).reversed());
    return starts;
  }

  /**
   * Gives each update's events in order, and also the fingerprints of all other updates. Those of a
   * long run need not fit in memory.
   */
  public void forEach(Set<String> updates, Consumer<LoggedEvent> action) {
    read(
        functions
            .col("origin.update_id")
            .isInCollection(updates)
            .or(functions.col("event_type").equalTo(EventLog.FINGERPRINT)),
        event ->
            updates.contains(event.origin().update()) || event.type().equals(EventLog.FINGERPRINT),
        action);
  }

  /** Empty until the first commit. */
  static Optional<Dataset<Row>> committed(SparkSession session, PipelineSpec pipeline) {
    try {
      Dataset<Row> log =
          session.read().format("pipeline").load(pipeline.root().eventLog().toString());
      return Optional.of(log.where(functions.col("origin.pipeline_name").equalTo(pipeline.name())));
    } catch (Exception failure) { // Spark throws checked exceptions without declaring them.
      if (PipelineException.find(failure)
          .filter(own -> own.code() == ErrorCode.TARGET_MISSING)
          .isPresent()) {
        return Optional.empty();
      }
      throw failure;
    }
  }

  private void read(
      Column inTable, Predicate<LoggedEvent> inJournal, Consumer<LoggedEvent> action) {
    Map<String, Long> reached = new HashMap<>();
    // A journal repeats the table's last events if it is read right after a commit.
    Consumer<LoggedEvent> once =
        event -> {
          if (event.sequence() > reached.getOrDefault(event.origin().update(), 0L)) {
            reached.put(event.origin().update(), event.sequence());
            action.accept(event);
          }
        };
    table.ifPresent(
        log ->
            LoggedEvent.flattened(log.where(inTable))
                .orderBy("seq_no")
                .toLocalIterator()
                .forEachRemaining(row -> once.accept(LoggedEvent.of(row))));
    journaled.stream().filter(inJournal).forEach(once);
  }
}
