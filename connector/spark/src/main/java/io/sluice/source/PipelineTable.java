package io.sluice.source;

import io.sluice.api.WriteResult;
import io.sluice.catalog.Views;
import io.sluice.catalyst.Plans;
import io.sluice.error.PipelineException;
import io.sluice.interop.Scala;
import io.sluice.provenance.Stamp;
import io.sluice.shim.SparkShims;
import io.sluice.spec.Refresh;
import io.sluice.spec.WriteSpec;
import io.sluice.write.WritePlanner;
import io.sluice.write.input.InputReads;
import io.sluice.write.ownership.OverwriteScope;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.atomic.AtomicReference;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.connector.catalog.SupportsWrite;
import org.apache.spark.sql.connector.catalog.TableCapability;
import org.apache.spark.sql.connector.write.LogicalWriteInfo;
import org.apache.spark.sql.connector.write.WriteBuilder;
import org.apache.spark.sql.execution.datasources.v2.DataSourceV2Relation;
import org.apache.spark.sql.types.StructType;

/**
 * One batch write as a V2 table: settled without the input if it can be, else written by Spark.
 * Opening it reads the target's log and changes nothing.
 */
public final class PipelineTable implements SupportsWrite {
  // Any schema: rules must see the input before anything is cast or checked for NULL.
  private static final Set<TableCapability> WRITABLE =
      Set.of(
          TableCapability.BATCH_WRITE,
          TableCapability.TRUNCATE,
          TableCapability.OVERWRITE_BY_FILTER,
          TableCapability.OVERWRITE_DYNAMIC,
          TableCapability.ACCEPT_ANY_SCHEMA);

  private final List<Runnable> views;
  private final WritePlanner planner;
  private final Dataset<Row> input;
  private final OverwriteScope scope;
  private final AtomicReference<WriteResult> written = new AtomicReference<>();
  private boolean hasBegun;

  /** The condition is a statement's, and limits its overwrite. */
  public PipelineTable(WriteSpec spec, Dataset<Row> frame, Optional<OverwriteScope> condition) {
    this.views = prepareViews(spec, frame);
    WritePlanner opened = new WritePlanner(frame.sparkSession(), Stamp.apply(spec, frame));
    this.input = opened.needsInput() ? frame : frame.sparkSession().emptyDataFrame();
    this.planner = opened.reading(InputReads.of(input, opened.targets()));
    this.scope = condition.orElseGet(planner::requestedScope);
  }

  public static WriteResult save(WriteSpec spec, Dataset<Row> frame) {
    if (spec.sinks().isEmpty()) {
      prepareViews(spec, frame).forEach(Runnable::run);
      return WriteResult.NOTHING;
    }
    return new PipelineTable(spec, frame, Optional.empty()).save();
  }

  /** Issues Spark's command itself. */
  public WriteResult save() {
    // Building a frame from a command executes it.
    return run(() -> Plans.frame(input.sparkSession(), command()));
  }

  /** Carries the write out around Spark's command, which it runs only if it needs the input. */
  void runStatement(Runnable command) {
    LastResult.publish(input.sparkSession(), () -> run(command));
  }

  /** True while Spark plans a command that the write itself has issued. */
  boolean hasBegun() {
    return hasBegun;
  }

  /**
   * Spark's DataSource V2 command. The write keeps its condition, and FALSE stands for it there:
   * Spark would refuse a condition that its filters cannot hold, or hand over only a part of it.
   */
  public LogicalPlan command() {
    DataSourceV2Relation table = DataSourceV2Relation.create(this, Scala.none(), Scala.none());
    LogicalPlan query = Plans.of(input);
    if (scope instanceof OverwriteScope.Append) {
      return SparkShims.append(table, query);
    }
    if (scope instanceof OverwriteScope.Partitions) {
      return SparkShims.overwritePartitions(table, query);
    }
    boolean isWhole = !(scope instanceof OverwriteScope.Matching);
    return SparkShims.overwrite(
        table, query, isWhole ? Literal.TrueLiteral() : Literal.FalseLiteral());
  }

  @Override
  public String name() {
    return planner.spec().target().toString();
  }

  @Override
  @SuppressWarnings("deprecation") // Still abstract in effect: columns() is derived from it.
  public StructType schema() {
    return input.schema();
  }

  @Override
  public Set<TableCapability> capabilities() {
    return WRITABLE;
  }

  @Override
  public WriteBuilder newWriteBuilder(LogicalWriteInfo info) {
    return new PipelineWriteBuilder(
        planner, info.schema(), scope, new OverwriteScope.Append(), written::set);
  }

  @Override
  public String toString() {
    return "pipeline " + name();
  }

  private static List<Runnable> prepareViews(WriteSpec spec, Dataset<Row> frame) {
    return spec.views().stream()
        .map(
            view ->
                spec.refresh() == Refresh.RESET
                    ? Views.prepareReset(view, frame.sparkSession())
                    : Views.prepare(view, frame))
        .toList();
  }

  private WriteResult run(Runnable command) {
    hasBegun = true;
    WriteResult result = planner.finishWithoutInput().orElseGet(() -> write(command));
    planner.done();
    views.forEach(Runnable::run);
    return result;
  }

  private WriteResult write(Runnable command) {
    try {
      command.run();
    } catch (Exception failure) { // Scala does not declare SparkException.
      Optional<PipelineException> own = PipelineException.find(failure);
      if (own.isPresent()) {
        throw own.get();
      }
      throw failure;
    }
    return Objects.requireNonNull(written.get());
  }
}
