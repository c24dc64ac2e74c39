package io.sluice.statement;

import io.sluice.api.WriteResult;
import io.sluice.error.Refusals;
import io.sluice.options.WriteContext;
import io.sluice.options.WriteParser;
import io.sluice.source.PipelineStream;
import io.sluice.spec.SinkOptions;
import io.sluice.stream.StreamSink;
import io.sluice.write.checkpoint.StreamCheckpoint;
import java.util.Map;
import java.util.Optional;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.connector.write.LogicalWriteInfo;
import org.apache.spark.sql.connector.write.WriteBuilder;
import org.apache.spark.sql.types.StructType;

/**
 * The sink of {@code toTable}. Spark shows a catalog's table the query's options only with its
 * first batch.
 */
final class TableStream implements StreamSink {
  private final SparkSession session;
  private final NamedTable table;
  private Optional<Query> query = Optional.empty();
  private volatile Optional<PipelineStream> stream = Optional.empty();

  TableStream(SparkSession session, NamedTable table) {
    this.session = session;
    this.table = table;
  }

  @Override
  public Optional<String> start(Query starting) {
    query = Optional.of(starting);
    Refusals refusals = new Refusals(name());
    String location =
        starting.checkpoint().orElseThrow(() -> PipelineStream.noCheckpoint(refusals));
    // By the first batch Spark has planned the forgotten one anew, and the gap no longer shows.
    new StreamCheckpoint(session, refusals, location).checkNotBehind(table.target());
    return Optional.of(location);
  }

  @Override
  public LogicalPlan beforeBatch(SparkSession own, Map<String, String> options, LogicalPlan batch) {
    return open(options).beforeBatch(own, options, batch);
  }

  @Override
  public WriteBuilder newWriteBuilder(LogicalWriteInfo info) {
    return open(info.options().asCaseSensitiveMap()).newWriteBuilder(info);
  }

  private synchronized PipelineStream open(Map<String, String> given) {
    if (stream.isEmpty()) {
      Query started = query.orElseThrow();
      Map<String, String> options = Statements.optionsFor(session, table.target(), given);
      options.put(SinkOptions.CHECKPOINT_LOCATION.key(), started.checkpoint().orElseThrow());
      PipelineStream opened =
          new PipelineStream(
              session,
              WriteParser.parse(
                  options, WriteContext.stream(started.outputMode()), table.tables(session)));
      opened.start(started);
      stream = Optional.of(opened);
    }
    return stream.orElseThrow();
  }

  @Override
  public String name() {
    return table.name();
  }

  @Override
  @SuppressWarnings("deprecation") // Still abstract in effect: columns() is derived from it.
  public StructType schema() {
    return query.orElseThrow().input().schema();
  }

  @Override
  public Map<String, String> metrics() {
    return stream.map(PipelineStream::metrics).orElse(Map.of());
  }

  @Override
  public WriteResult total() {
    return stream.map(PipelineStream::total).orElse(WriteResult.NOTHING);
  }

  @Override
  public String toString() {
    return "pipeline " + name();
  }
}
