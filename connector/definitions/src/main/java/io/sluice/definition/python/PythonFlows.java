package io.sluice.definition.python;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.sluice.api.CustomWriter;
import io.sluice.error.Location;
import io.sluice.pipeline.EventHook;
import io.sluice.pipeline.SnapshotSource;
import io.sluice.stored.Json;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.function.Function;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.SparkSession;
import org.jspecify.annotations.Nullable;

/**
 * Python's functions as the model's writers, snapshots and hooks. A function is given as the JSON
 * by which its operation finds it.
 *
 * @param hosts gives the one for a call in that session
 */
public record PythonFlows(
    Interpreter interpreter, Function<SparkSession, PythonHost> hosts, Location location) {
  /** Calls {@code f(df, batch_id)}. */
  public CustomWriter writer(ObjectNode function) {
    return (rows, context) -> {
      SparkSession session = rows.sparkSession();
      String view = "batch_" + UUID.randomUUID().toString().replace("-", "");
      try (Interpreter.Query batch =
          interpreter.query(session, "SELECT * FROM " + view, Map.of(view, rows))) {
        call(
            "batch",
            function.deepCopy().put("sql", batch.sql()).put("id", context.batchId().orElse(0)),
            session);
      }
    };
  }

  /** Calls {@code f(last_version)}. */
  public SnapshotSource snapshots(String name, ObjectNode function) {
    return new SnapshotSource(
        name,
        (session, note) ->
            call("snapshot", function.deepCopy().put("last", note.orElse(null)), session)
                    instanceof List<?> parts
                ? Optional.of(
                    new SnapshotSource.Version(
                        ((Dataset<?>) parts.get(0)).toDF(),
                        (String) parts.get(1),
                        (String) parts.get(2),
                        (String) parts.get(3)))
                : Optional.empty());
  }

  /** All that the code has registered. */
  public EventHook hooks() {
    return new EventHook() {
      @Override
      public void hear(String event) {
        call("event", Json.object().put("event", event), interpreter.session());
      }

      @Override
      public void finish() {
        call("last_event", Json.object(), interpreter.session());
      }
    };
  }

  private @Nullable Object call(String operation, ObjectNode arguments, SparkSession session) {
    return interpreter.call(operation, arguments, session, hosts.apply(session), location);
  }
}
