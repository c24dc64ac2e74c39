package io.sluice.bridge;

import java.util.Map;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.plans.logical.AppendData$;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.OverwriteByExpression$;
import org.apache.spark.sql.catalyst.plans.logical.OverwritePartitionsDynamic$;
import org.apache.spark.sql.execution.datasources.v2.DataSourceV2Relation;
import org.apache.spark.sql.types.DataTypes;

/** Spark's DataSource V2 command for a write. */
public final class WriteCommands {
  private WriteCommands() {}

  public static void run(OpenedWrite write) {
    // Building a frame from a command executes it.
    Plans.frame(write.input().sparkSession(), of(write));
  }

  /**
   * The write keeps its condition, and FALSE stands for it in the command: Spark would refuse a
   * condition that its filters cannot hold, or hand over only a part of it.
   */
  static LogicalPlan of(OpenedWrite write) {
    Object table = DataSourceV2Relation.create(write, Scala.none(), Scala.none());
    Object query = Plans.of(write.input());
    Object options = Scala.map(Map.of());
    return (LogicalPlan)
        switch (write.replaces()) {
          case NOTHING -> Reflective.call(AppendData$.MODULE$, "byName", table, query, options);
          case PARTITIONS ->
              Reflective.call(OverwritePartitionsDynamic$.MODULE$, "byName", table, query, options);
          case MATCHING, EVERYTHING ->
              Reflective.call(
                  OverwriteByExpression$.MODULE$,
                  "byName",
                  table,
                  query,
                  Literal.create(
                      write.replaces() == Statement.Replaces.EVERYTHING, DataTypes.BooleanType),
                  options);
        };
  }
}
