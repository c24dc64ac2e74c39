package io.sluice.table;

import io.sluice.api.WriteResult;
import io.sluice.bridge.InputReads;
import io.sluice.bridge.WriteCommands;
import io.sluice.error.PipelineException;
import io.sluice.sink.Scope;
import io.sluice.sink.Sink;
import io.sluice.spec.Refresh;
import io.sluice.spec.WriteSpec;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicReference;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;

/** One batch write: settled without the input if it can be, else a V2 write. */
public final class BatchSave {
  private BatchSave() {}

  public static WriteResult run(WriteSpec spec, Dataset<Row> frame) {
    return run(spec, frame, Optional.empty());
  }

  /** The condition is a statement's, and limits its overwrite. */
  static WriteResult run(WriteSpec spec, Dataset<Row> frame, Optional<Scope> condition) {
    List<Runnable> views =
        spec.views().stream()
            .map(
                view ->
                    spec.refresh() == Refresh.RESET
                        ? Views.prepareReset(view, frame.sparkSession())
                        : Views.prepare(view, frame))
            .toList();
    WriteResult result =
        spec.sinks().isEmpty()
            ? WriteResult.NOTHING
            : store(new Sink(frame.sparkSession(), spec, condition), frame);
    views.forEach(Runnable::run);
    return result;
  }

  private static WriteResult store(Sink sink, Dataset<Row> frame) {
    WriteResult result = sink.finishWithoutInput().orElseGet(() -> write(sink, frame));
    sink.done();
    return result;
  }

  private static WriteResult write(Sink opened, Dataset<Row> frame) {
    Sink sink = opened.reading(InputReads.of(frame, opened.targets()));
    AtomicReference<WriteResult> result = new AtomicReference<>();
    WriteCommands commands =
        new WriteCommands(PipelineTable.writable(sink, frame.schema(), result::set), frame);
    Scope scope = sink.requestedScope();
    try {
      if (scope instanceof Scope.Append) {
        commands.append();
      } else if (scope instanceof Scope.Partitions) {
        commands.overwritePartitions();
      } else {
        commands.truncate();
      }
    } catch (Exception failure) { // Scala does not declare SparkException.
      Optional<PipelineException> own = PipelineException.find(failure);
      if (own.isPresent()) {
        throw own.get();
      }
      throw failure;
    }
    return Objects.requireNonNull(result.get());
  }
}
