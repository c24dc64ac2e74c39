package io.sluice.source;

import io.sluice.catalog.OpenedWrite;
import io.sluice.catalyst.Plans;
import io.sluice.interop.Scala;
import io.sluice.shim.SparkShims;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.execution.datasources.v2.DataSourceV2Relation;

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
  public static LogicalPlan of(OpenedWrite write) {
    DataSourceV2Relation table = DataSourceV2Relation.create(write, Scala.none(), Scala.none());
    LogicalPlan query = Plans.of(write.input());
    return switch (write.replaces()) {
      case NOTHING -> SparkShims.append(table, query);
      case PARTITIONS -> SparkShims.overwritePartitions(table, query);
      case MATCHING -> SparkShims.overwrite(table, query, Literal.FalseLiteral());
      case EVERYTHING -> SparkShims.overwrite(table, query, Literal.TrueLiteral());
    };
  }
}
