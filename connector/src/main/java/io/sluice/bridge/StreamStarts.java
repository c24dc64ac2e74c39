package io.sluice.bridge;

import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.SparkSessionExtensions;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.rules.Rule;
import org.apache.spark.sql.catalyst.streaming.WriteToStreamStatement;
import org.apache.spark.sql.execution.streaming.ContinuousTrigger;
import org.apache.spark.sql.streaming.OutputMode;

/** Shows each of Sluice's sinks its query before Spark starts it. */
public final class StreamStarts extends Rule<LogicalPlan> {
  private final SparkSession session;

  private StreamStarts(SparkSession session) {
    this.session = session;
  }

  /** Hints are resolved first, before Spark settles the checkpoint. */
  public static void install(SparkSessionExtensions extensions) {
    extensions.injectHintResolutionRule(StreamStarts::new);
  }

  @Override
  public LogicalPlan apply(LogicalPlan plan) {
    if (!(plan instanceof WriteToStreamStatement statement
            && statement.sink() instanceof StreamSink sink)
        || sink.isStarted()) {
      return plan;
    }
    Optional<String> checkpoint =
        sink.start(
            new StreamSink.Query(
                org.apache.spark.sql.classic.Dataset$.MODULE$.ofRows(
                    Sessions.classic(session), statement.inputQuery()),
                Optional.ofNullable(statement.userSpecifiedName().getOrElse(() -> null)),
                statement.trigger() instanceof ContinuousTrigger));
    sink.markStarted();
    Map<String, Object> changes =
        new HashMap<>(Map.of("userSpecifiedCheckpointLocation", Scala.option(checkpoint)));
    if (checkpoint.isEmpty()) {
      changes.put("useTempCheckpointLocation", true);
      changes.put("outputMode", OutputMode.Append());
      changes.put("inputQuery", IdleStream.open(session).queryExecution().analyzed());
    }
    // By name, since the constructor's parameters differ between Spark's versions.
    return statement.makeCopy(
        IntStream.range(0, statement.productArity())
            .mapToObj(
                index ->
                    changes.getOrDefault(
                        statement.productElementName(index), statement.productElement(index)))
            .toArray());
  }
}
