package io.sluice.stream;

import io.sluice.catalyst.Plans;
import io.sluice.catalyst.Sessions;
import io.sluice.interop.Scala;
import io.sluice.shim.SparkShims;
import java.util.List;
import org.apache.spark.sql.SparkSessionExtensions;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.execution.streaming.sources.WriteToMicroBatchDataSource;

/** Shows a stream's sink what each micro-batch reads. */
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
                    LogicalPlan query =
                        sink.beforeBatch(
                            session, Sessions.originalOptions(batch.writeOptions()), batch.query());
                    return plan.withNewChildren(Scala.seq(List.of(query)));
                  }
                  return plan;
                }));
  }
}
