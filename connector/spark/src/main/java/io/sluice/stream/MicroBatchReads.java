package io.sluice.stream;

import io.sluice.catalyst.Plans;
import io.sluice.catalyst.Sessions;
import io.sluice.shim.SparkShims;
import io.sluice.write.input.InputReads;
import org.apache.spark.sql.SparkSessionExtensions;
import org.apache.spark.sql.execution.streaming.sources.WriteToMicroBatchDataSource;

/** Tells a stream's sink what each micro-batch reads of its own targets. */
public final class MicroBatchReads {
  private MicroBatchReads() {}

  /** Shows each micro-batch to its sink, once governed tables have become Delta's scans. */
  public static void install(SparkSessionExtensions extensions) {
    extensions.injectPlanNormalizationRule(
        session ->
            Plans.rule(
                plan -> {
                  if (plan instanceof WriteToMicroBatchDataSource batch
                      && SparkShims.sinkOf(batch) instanceof StreamSink sink) {
                    sink.beforeBatch(
                        Sessions.originalOptions(batch.writeOptions()),
                        targets -> InputReads.of(session, batch.query(), targets));
                  }
                  return plan;
                }));
  }
}
