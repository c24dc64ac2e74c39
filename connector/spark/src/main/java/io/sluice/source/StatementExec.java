package io.sluice.source;

import io.sluice.catalyst.Sessions;
import io.sluice.interop.Scala;
import java.util.List;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.V2WriteCommand;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.SparkStrategy;
import org.apache.spark.sql.execution.datasources.v2.DataSourceV2Strategy;
import org.apache.spark.sql.execution.datasources.v2.V2CommandExec;
import scala.collection.immutable.IndexedSeq;
import scala.collection.immutable.Seq;

/**
 * Stands above Spark's own V2 write of an insert, for the two things that a {@code BatchWrite}
 * cannot do: end without a job, as a repeated transaction does, and throw a task's error without
 * Spark's wrapper.
 */
public final class StatementExec extends V2CommandExec {
  private final SparkPlan command;
  private final transient OpenWrite write;

  /** Spark copies a node by reflection. */
  public StatementExec(SparkPlan command, OpenWrite write) {
    this.command = command;
    this.write = write;
  }

  public static SparkStrategy strategy(SparkSession session) {
    return new SparkStrategy() {
      @Override
      public Seq<SparkPlan> apply(LogicalPlan plan) {
        OpenWrite write = PipelineWrite.in(plan).flatMap(PipelineWrite::open).orElse(null);
        if (write == null || write.hasBegun()) {
          return Scala.seq(List.of());
        }
        write.planStatement(((V2WriteCommand) plan).query().schema());
        SparkPlan sparks = new DataSourceV2Strategy(Sessions.classic(session)).apply(plan).head();
        return Scala.seq(List.of(new StatementExec(sparks, write)));
      }
    };
  }

  @Override
  public Seq<InternalRow> run() {
    LastResult.publish(session(), () -> write.run(command::executeCollect));
    return Scala.seq(List.of());
  }

  @Override
  public Seq<Attribute> output() {
    return command.output();
  }

  @Override
  public Seq<SparkPlan> children() {
    return Scala.seq(List.of(command));
  }

  @Override
  public SparkPlan withNewChildrenInternal(IndexedSeq<SparkPlan> children) {
    return new StatementExec(children.head(), write);
  }

  @Override
  public int productArity() {
    return 2;
  }

  @Override
  public Object productElement(int index) {
    return index == 0 ? command : write;
  }

  @Override
  public boolean canEqual(Object other) {
    return other instanceof StatementExec;
  }
}
