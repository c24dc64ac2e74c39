package io.sluice.run.event;

import io.sluice.name.Names;
import io.sluice.pipeline.PipelineSpec;
import java.util.List;
import org.apache.spark.sql.SparkSession;

/** What stands for {@code event_log(...)} in a query: a subquery of the pipeline's own events. */
public final class EventLogSql {
  private EventLogSql() {}

  /** The log's columns, without rows. */
  public static String empty() {
    return "(SELECT inline(CAST(array() AS ARRAY<%s>)))".formatted(LoggedEvent.COLUMNS.sql());
  }

  /**
   * The events that are committed.
   *
   * @param mayCreate whether to make the table before its first event, as a stored view needs
   */
  public static synchronized String of(
      SparkSession session, PipelineSpec pipeline, boolean mayCreate) {
    if (EventReader.committed(session, pipeline).isEmpty()) {
      if (!mayCreate) {
        return empty();
      }
      EventTable.append(session, pipeline, List.of());
    }
    return "(SELECT * FROM delta.%s WHERE origin.pipeline_name = %s)"
        .formatted(
            Names.quoted(pipeline.root().eventLog().toString()), Names.literal(pipeline.name()));
  }
}
