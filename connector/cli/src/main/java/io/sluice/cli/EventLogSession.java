package io.sluice.cli;

import io.sluice.cli.output.UsageException;
import io.sluice.cli.session.EmbeddedSpark;
import io.sluice.error.ErrorCode;
import io.sluice.pipeline.PipelineSpec;
import io.sluice.run.source.Failures;
import java.util.function.Consumer;
import org.apache.spark.sql.SparkSession;

/** The Spark session of a command that only reads the event log. It leaves the root as it is. */
final class EventLogSession {
  private EventLogSession() {}

  static void with(
      PipelineSpec pipeline, PipelineArguments arguments, Consumer<SparkSession> work) {
    Runs.require(pipeline, arguments);
    SparkSession session = EmbeddedSpark.startWithoutRoot(pipeline, arguments.sparkSettings());
    try {
      work.accept(session);
    } catch (UsageException misuse) {
      throw misuse;
    } catch (Exception failure) { // Spark throws checked exceptions without declaring them.
      throw Failures.hide(
          Failures.explain(
              failure,
              ErrorCode.QUERY_FAILED,
              "Check that the event log %s can be read.".formatted(pipeline.root().eventLog())),
          pipeline.secrets());
    } finally {
      session.stop();
    }
  }
}
