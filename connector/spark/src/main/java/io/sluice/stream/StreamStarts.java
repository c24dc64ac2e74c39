package io.sluice.stream;

import io.sluice.catalyst.Plans;
import io.sluice.catalyst.Sessions;
import io.sluice.interop.Scala;
import io.sluice.spec.Mode;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import org.apache.hadoop.fs.Path;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.SparkSessionExtensions;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.rules.Rule;
import org.apache.spark.sql.catalyst.streaming.WriteToStreamStatement;
import org.apache.spark.sql.connector.catalog.SupportsWrite;
import org.apache.spark.sql.connector.write.LogicalWriteInfo;
import org.apache.spark.sql.connector.write.WriteBuilder;
import org.apache.spark.sql.execution.streaming.ContinuousTrigger;
import org.apache.spark.sql.streaming.OutputMode;

/** Shows each of Sluice's sinks its query before Spark starts it. */
public final class StreamStarts extends Rule<LogicalPlan> {
  private final SparkSession session;

  /**
   * Takes a sink from the V1 provider to this rule. Spark starts a continuous query only for one
   * that claims V2 writes.
   */
  private record Carrier(StreamSink sink)
      implements org.apache.spark.sql.execution.streaming.Sink, SupportsWrite {
    @Override
    public void addBatch(long batch, Dataset<Row> rows) {
      throw new IllegalStateException("The sink was not unpacked");
    }

    @Override
    public WriteBuilder newWriteBuilder(LogicalWriteInfo info) {
      throw new IllegalStateException("The sink was not unpacked");
    }
  }

  private StreamStarts(SparkSession session) {
    this.session = session;
  }

  /** Hints are resolved first, before Spark settles the checkpoint. */
  public static void install(SparkSessionExtensions extensions) {
    extensions.injectHintResolutionRule(StreamStarts::new);
  }

  static org.apache.spark.sql.execution.streaming.Sink carry(
      SparkSession session, StreamSink sink) {
    if (!Sessions.classic(session)
        .sessionState()
        .analyzer()
        .hintResolutionRules()
        .exists(rule -> rule instanceof StreamStarts)) {
      throw Sessions.needsExtension("A stream");
    }
    return new Carrier(sink);
  }

  @Override
  public LogicalPlan apply(LogicalPlan plan) {
    if (!(plan instanceof WriteToStreamStatement statement)
        || !(statement.sink() instanceof Carrier || statement.sink() instanceof StreamSink.Table)) {
      return plan;
    }
    StreamSink sink =
        statement.sink() instanceof Carrier carrier
            ? carrier.sink()
            : ((StreamSink.Table) statement.sink()).streamSink(session);
    Optional<String> checkpoint =
        sink.start(
            new StreamSink.Query(
                Plans.frame(session, statement.inputQuery()),
                checkpointOf(statement),
                modeOf(statement.outputMode()),
                statement.trigger() instanceof ContinuousTrigger));

    Map<String, Object> changes =
        new HashMap<>(
            Map.of("sink", sink, "userSpecifiedCheckpointLocation", Scala.option(checkpoint)));
    if (checkpoint.isEmpty()) {
      changes.put("useTempCheckpointLocation", true);
      changes.put("outputMode", OutputMode.Append());
      changes.put("inputQuery", IdleStream.open(session).queryExecution().analyzed());
    }
    return Plans.with(statement, changes);
  }

  static Mode modeOf(OutputMode mode) {
    return Mode.valueOf(mode.toString().toUpperCase(Locale.ROOT));
  }

  /** Spark's own choice, made here so that it can be checked. */
  private Optional<String> checkpointOf(WriteToStreamStatement statement) {
    String name =
        Scala.optional(statement.userSpecifiedName()).orElseGet(() -> UUID.randomUUID().toString());
    return Scala.optional(statement.userSpecifiedCheckpointLocation())
        .or(
            () ->
                Sessions.setting(session, "spark.sql.streaming.checkpointLocation")
                    .map(root -> new Path(root, name).toString()));
  }
}
