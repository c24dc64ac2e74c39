package io.sluice.run.event;

import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.databind.util.RawValue;
import io.sluice.stored.Json;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;

/**
 * One row of the event log.
 *
 * @param sequence orders the events of one update
 * @param micros its time, since 1970
 * @param details a JSON object with one key, the type
 */
public record LoggedEvent(
    String id,
    long sequence,
    EventOrigin origin,
    long micros,
    String type,
    String level,
    String message,
    String details,
    @Nullable LoggedFailure error) {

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

  public Instant time() {
    return Instant.EPOCH.plus(micros, ChronoUnit.MICROS);
  }

  static long microsOf(Instant time) {
    return ChronoUnit.MICROS.between(Instant.EPOCH, time);
  }

  Row toRow() {
    return RowFactory.create(
        id,
        RowFactory.create(RowFactory.create(origin.update(), sequence), null),
        RowFactory.create(
            origin.pipelineId(),
            origin.pipeline(),
            origin.update(),
            origin.nodeId(),
            origin.node(),
            origin.dataset(),
            null),
        time(),
        message,
        level,
        "STABLE",
        error == null
            ? null
            : RowFactory.create(
                level.equals("ERROR"),
                List.of(RowFactory.create(error.className(), error.message(), error.code()))),
        details,
        type);
  }

  /** The row, with its details as an object, as DLT gives it to a hook. */
  String toJson() {
    ObjectNode event = Json.object().put("id", id);
    event
        .putObject("sequence")
        .putObject("data_plane_id")
        .put("instance", origin.update())
        .put("seq_no", sequence);
    event
        .putObject("origin")
        .put("pipeline_id", origin.pipelineId())
        .put("pipeline_name", origin.pipeline())
        .put("update_id", origin.update())
        .put("flow_id", origin.nodeId())
        .put("flow_name", origin.node())
        .put("dataset_name", origin.dataset());
    event
        .put("timestamp", time().toString())
        .put("message", message)
        .put("level", level)
        .put("maturity_level", "STABLE");
    if (error != null) {
      event
          .putObject("error")
          .put("fatal", level.equals("ERROR"))
          .putArray("exceptions")
          .addObject()
          .put("class_name", error.className())
          .put("message", error.message())
          .put("error_class", error.code());
    }
    return event.putRawValue("details", new RawValue(details)).put("event_type", type).toString();
  }

  /** The log's rows, in the shape that {@link #of} takes. */
  static Dataset<Row> flattened(Dataset<Row> log) {
    return log.selectExpr(
        "id",
        "sequence.data_plane_id.seq_no AS seq_no",
        "origin",
        "unix_micros(timestamp)",
        "event_type",
        "level",
        "message",
        "details",
        "get(error.exceptions, 0)");
  }

  static LoggedEvent of(Row flat) {
    Row origin = flat.getStruct(2);
    Row error = flat.getStruct(8);
    return new LoggedEvent(
        flat.getString(0),
        flat.getLong(1),
        new EventOrigin(
            origin.getString(0),
            origin.getString(1),
            origin.getString(2),
            origin.getString(3),
            origin.getString(4),
            origin.getString(5)),
        flat.getLong(3),
        flat.getString(4),
        flat.getString(5),
        flat.getString(6),
        flat.getString(7),
        error == null
            ? null
            : new LoggedFailure(error.getString(0), error.getString(1), error.getString(2)));
  }
}
