package io.sluice.report;

import io.sluice.catalyst.Expressions;
import io.sluice.error.ErrorCode;
import io.sluice.error.PipelineException;
import io.sluice.pipeline.NodeSink;
import io.sluice.pipeline.NodeSpec;
import io.sluice.pipeline.PipelineSpec;
import io.sluice.quality.RejectedRows;
import io.sluice.run.source.Failures;
import io.sluice.run.state.StoredRows;
import io.sluice.spec.Sharing;
import io.sluice.spec.SinkSpec;
import io.sluice.spec.TargetSpec;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.functions;

/**
 * The newest rows that one node has in one quarantine, as text without secrets.
 *
 * @param rows an empty cell is NULL
 * @param problem why they could not be read
 */
record Sample(
    String node,
    String table,
    List<String> columns,
    List<List<Optional<String>>> rows,
    Optional<String> problem) {
  private static final int LONGEST_VALUE = 300;
  private static final List<String> OWN_COLUMNS =
      List.of(RejectedRows.FAILED_RULES, RejectedRows.QUARANTINED_AT);

  /** Leaves out a quarantine that is missing or empty. */
  static List<Sample> of(SparkSession session, PipelineSpec pipeline, NodeSpec node, int most) {
    UnaryOperator<String> hide = text -> Failures.hide(text, pipeline.secrets());
    Map<String, Sample> samples = new LinkedHashMap<>();
    for (NodeSink sink : node.sinks()) {
      SinkSpec spec = sink.spec();
      Optional<TargetSpec> quarantine =
          spec.isQuarantine() ? spec.targetWithPath() : spec.usedQuarantine();
      if (quarantine.isEmpty()) {
        continue;
      }
      TargetSpec table = quarantine.get();
      String name = hide.apply(pipeline.names().shown(table.path()));
      try {
        samples.putIfAbsent(name, read(node.name(), name, open(session, spec, table), most, hide));
      } catch (Exception failure) { // Spark throws checked exceptions without declaring them.
        PipelineException error = Failures.explain(failure, ErrorCode.SOURCE_FAILED, "");
        if (error.code() != ErrorCode.TARGET_MISSING) {
          Optional<String> problem = Optional.of(hide.apply(error.problem()));
          samples.put(name, new Sample(node.name(), name, List.of(), List.of(), problem));
        }
      }
    }
    return samples.values().stream()
        .filter(sample -> !sample.rows().isEmpty() || sample.problem().isPresent())
        .toList();
  }

  /** A sink's own quarantine has a writer column, also if the sink is shared by a predicate. */
  private static Dataset<Row> open(SparkSession session, SinkSpec sink, TargetSpec table) {
    Sharing sharing =
        sink.sharing() instanceof Sharing.ByPredicate && !sink.isQuarantine()
            ? new Sharing.ByColumn(sink.sharing().name(), Optional.empty())
            : sink.sharing();
    Map<String, String> options = StoredRows.optionsFor(table, sharing);
    return session.read().format("pipeline").options(options).load(table.path());
  }

  private static Sample read(
      String node, String table, Dataset<Row> all, int most, UnaryOperator<String> hide) {
    List<String> stored = List.of(all.columns());
    List<String> columns =
        Stream.concat(OWN_COLUMNS.stream().filter(stored::contains), stored.stream())
            .distinct()
            .toList();
    Dataset<Row> newest =
        stored.contains(RejectedRows.QUARANTINED_AT)
            ? all.orderBy(functions.desc(RejectedRows.QUARANTINED_AT))
            : all;
    List<Row> rows =
        newest
            .limit(most)
            .select(
                columns.stream()
                    .map(name -> Expressions.column(name).cast("string"))
                    .toArray(Column[]::new))
            .collectAsList();

    List<List<Optional<String>>> cells = rows.stream().map(row -> cellsOf(row, hide)).toList();
    return new Sample(node, table, columns.stream().map(hide).toList(), cells, Optional.empty());
  }

  /** Secrets are hidden first: a shortened one would no longer be found. */
  private static List<Optional<String>> cellsOf(Row row, UnaryOperator<String> hide) {
    return IntStream.range(0, row.size())
        .mapToObj(index -> Optional.ofNullable(row.getString(index)))
        .map(cell -> cell.map(hide).map(value -> Texts.shortened(value, LONGEST_VALUE)))
        .toList();
  }
}
