package io.sluice.run.exec;

import io.sluice.catalyst.Columns;
import io.sluice.error.ErrorCode;
import io.sluice.error.PipelineException;
import io.sluice.pipeline.NodeSpec;
import io.sluice.run.resume.Series;
import io.sluice.run.resume.UnfinishedWork;
import io.sluice.run.state.StoredRows;
import io.sluice.run.update.Update;
import io.sluice.spec.MergeSpec;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.functions;
import org.apache.spark.sql.types.StructField;

/** Gives a node the rows that the batches above have handed to it, in this run or earlier. */
final class Intake {
  private final NodeContext context;
  private final Update update;
  private final NodeSpec node;
  private final UnfinishedWork unfinished;

  /**
   * What the node is computed from, once.
   *
   * @param deliveries those that the context reads
   * @param taken those of them that the node has had before
   * @param isLast whether nothing else waits for the node
   */
  record Portion(NodeContext context, Set<String> deliveries, Set<String> taken, boolean isLast) {}

  Intake(NodeContext context) {
    this.context = context;
    this.update = context.update();
    this.node = context.node();
    this.unfinished = update.unfinished();
  }

  static Dataset<Row> rowsIn(SparkSession session, List<Path> folders) {
    return folders.stream()
        .map(folder -> StoredRows.rowsIn(session, folder.toString()))
        .reduce((earlier, later) -> earlier.unionByName(later, true))
        .orElseThrow();
  }

  /** For a node that adds to its rows: of each producer, the oldest run that it has missed. */
  Portion next() {
    return portion(node.writes().stream().noneMatch(update.state()::isPending));
  }

  /** For a node that keeps no earlier rows, so that only each producer's last run matters. */
  Portion latest() {
    return portion(false);
  }

  private Portion portion(boolean catchesUp) {
    Map<String, Supplier<Dataset<Row>>> ofRun = new HashMap<>(context.task().ofRun());
    Set<String> deliveries = new HashSet<>();
    Set<String> taken = new HashSet<>();
    boolean isLast = true;
    for (String producer : update.pipeline().lineageOf(node.name()).handedOver()) {
      boolean takes = context.task().producers().contains(producer);
      BatchCommits.settle(update, update.pipeline().node(producer));
      if (!catchesUp && (takes || node.writes().stream().anyMatch(update.state()::isPending))) {
        unfinished.tookAll(producer, node.name(), !takes);
      }
      List<Series> all = takes ? unfinished.seriesOf(producer, node.name()) : List.of();
      List<Series> owed = all.stream().filter(series -> series.owes(node.name())).toList();
      boolean isGiven = ofRun.containsKey(producer);
      if (all.isEmpty() || (owed.isEmpty() && isGiven)) {
        continue;
      }
      Series series = owed.isEmpty() ? all.get(all.size() - 1) : owed.get(0);
      int had = series.takenBy(node.name());
      int size = series.deliveries().size();
      // Events of one write tie, so those that came later must be merged later.
      List<String> names =
          series.deliveries().subList(0, mergesByArrival() ? Math.min(had + 1, size) : size);
      deliveries.addAll(names);
      taken.addAll(names.subList(0, had));
      isLast &= owed.size() <= 1 && names.size() == size && !isGiven;
      List<Path> folders = names.stream().map(unfinished::folderOf).toList();
      if (!folders.stream().allMatch(Files::isDirectory)) {
        throw new PipelineException(
            ErrorCode.STATE_INVALID,
            "The rows that '%s' had left for it are gone.".formatted(producer),
            Remedies.rebuild(node));
      }
      Series last = all.get(all.size() - 1);
      ofRun.put(
          producer,
          () -> series.equals(last) ? rowsIn(update.session(), folders) : widened(folders, last));
    }
    NodeContext reading = new NodeContext(update, node, context.task().reading(ofRun));
    return new Portion(reading, deliveries, taken, isLast);
  }

  /** The node may use columns that the producer has gained since. Its table has NULL there too. */
  private Dataset<Row> widened(List<Path> folders, Series last) {
    Dataset<Row> rows = rowsIn(update.session(), folders);
    List<Path> later = last.deliveries().stream().map(unfinished::folderOf).toList();
    for (StructField field : rowsIn(update.session(), later).schema().fields()) {
      if (Columns.find(rows.schema(), field.name()).isEmpty()) {
        rows = rows.withColumn(field.name(), functions.lit(null).cast(field.dataType()));
      }
    }
    return rows;
  }

  private boolean mergesByArrival() {
    return node.sinks().stream()
        .flatMap(sink -> sink.spec().merge().stream())
        .anyMatch(merge -> merge.ordering() instanceof MergeSpec.ByArrival);
  }
}
