package io.sluice;

import io.sluice.api.WriteResult;
import io.sluice.bridge.WriteCommands;
import io.sluice.error.PipelineException;
import io.sluice.sink.Scope;
import io.sluice.sink.Sink;
import io.sluice.spec.SinkSpec;
import io.sluice.table.PipelineTable;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicReference;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;

/** One {@code DataFrameWriter.save}: settled without the input if it can be, else a V2 write. */
final class BatchSave {
  private BatchSave() {}

  static WriteResult run(SinkSpec spec, Dataset<Row> frame) {
    Sink sink = new Sink(frame.sparkSession(), spec);
    WriteResult result = sink.finishWithoutInput().orElseGet(() -> write(sink, frame));
    sink.done();
    return result;
  }

  private static WriteResult write(Sink sink, Dataset<Row> frame) {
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
