package io.sluice.source;

import io.sluice.api.WriteResult;
import io.sluice.catalog.OpenedWrite;
import io.sluice.catalog.Statement;
import io.sluice.catalog.Views;
import io.sluice.error.PipelineException;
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
import org.apache.spark.sql.connector.catalog.TableCapability;
import org.apache.spark.sql.connector.write.LogicalWriteInfo;
import org.apache.spark.sql.connector.write.WriteBuilder;
import org.apache.spark.sql.types.StructType;

/** One batch write as a V2 table: settled without the input if it can be, else written by Spark. */
public final class PipelineTable implements OpenedWrite {
  // Any schema: rules must see the input before anything is cast or checked for NULL.
  private static final Set<TableCapability> WRITABLE =
      Set.of(
          TableCapability.BATCH_WRITE,
          TableCapability.TRUNCATE,
          TableCapability.OVERWRITE_BY_FILTER,
          TableCapability.OVERWRITE_DYNAMIC,
          TableCapability.ACCEPT_ANY_SCHEMA);

  private final List<Runnable> views;
  private final WritePlanner sink;
  private final Dataset<Row> input;
  private final OverwriteScope scope;
  private final AtomicReference<WriteResult> written = new AtomicReference<>();
  private boolean hasBegun;

  /** The condition is a statement's, and limits its overwrite. */
  public PipelineTable(WriteSpec spec, Dataset<Row> frame, Optional<OverwriteScope> condition) {
    this.views = prepareViews(spec, frame);
    WritePlanner opened = new WritePlanner(frame.sparkSession(), spec);
    this.input = opened.needsInput() ? frame : frame.sparkSession().emptyDataFrame();
    this.sink = opened.reading(InputReads.of(input, opened.targets()));
    this.scope = condition.orElseGet(sink::requestedScope);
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
    return run(() -> WriteCommands.run(this));
  }

  @Override
  public void runStatement(Runnable command) {
    LastResult.publish(input.sparkSession(), () -> run(command));
  }

  @Override
  public boolean hasBegun() {
    return hasBegun;
  }

  @Override
  public Dataset<Row> input() {
    return input;
  }

  @Override
  public Statement.Replaces replaces() {
    if (scope instanceof OverwriteScope.Matching) {
      return Statement.Replaces.MATCHING;
    }
    if (scope instanceof OverwriteScope.Append) {
      return Statement.Replaces.NOTHING;
    }
    return scope instanceof OverwriteScope.Partitions
        ? Statement.Replaces.PARTITIONS
        : Statement.Replaces.EVERYTHING;
  }

  @Override
  public String name() {
    return sink.spec().target().toString();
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
    return new PipelineWriteBuilder(sink, info.schema(), scope, written::set);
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
    WriteResult result = sink.finishWithoutInput().orElseGet(() -> write(command));
    sink.done();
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
