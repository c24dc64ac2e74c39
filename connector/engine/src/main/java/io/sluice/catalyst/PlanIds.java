package io.sluice.catalyst;

import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan$;
import scala.Option;

/** Ties a column to a frame that does not exist yet, as Spark Connect does. */
public final class PlanIds {
  private PlanIds() {}

  /** A column of the frame that will get this id. */
  public static Column columnOf(String name, long id) {
    return new Column(name, Option.apply(id));
  }

  public static void give(Dataset<?> rows, long id) {
    rows.queryExecution().commandExecuted().setTagValue(LogicalPlan$.MODULE$.PLAN_ID_TAG(), id);
  }
}
