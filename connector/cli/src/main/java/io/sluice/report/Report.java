package io.sluice.report;

import io.sluice.pipeline.PipelineSpec;
import io.sluice.run.RunOptions;
import io.sluice.run.exec.Selection;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.apache.spark.sql.SparkSession;

/** One run of a pipeline as an HTML page that needs no other file and fetches nothing. */
public final class Report {
  /** How every report starts. */
  public static final String DOCTYPE = "<!DOCTYPE html>";

  private Report() {}

  /**
   * Reads what the page needs, and writes nothing.
   *
   * @param run the id of the one to show, from {@link History#updates}
   * @param depth how many runs the charts and the list of runs cover
   * @param samples how many rejected rows of each node to show; with none, no value of a row is
   */
  public static String of(
      SparkSession session,
      PipelineSpec pipeline,
      History history,
      String run,
      int depth,
      int samples) {
    Set<String> comparable = Set.copyOf(history.runs());
    List<String> charted =
        history.updates().stream()
            .dropWhile(id -> !id.equals(run))
            .filter(id -> id.equals(run) || comparable.contains(id))
            .limit(depth)
            .toList();
    Set<String> wanted = new HashSet<>(charted);
    history.updates().stream().limit(depth).forEach(wanted::add);
    List<RunRecord> updates =
        history.read(history.updates().stream().filter(wanted::contains).toList());
    List<RunRecord> runs =
        updates.stream().filter(update -> charted.contains(update.id())).toList();

    Set<String> nodes = new HashSet<>(Selection.of(pipeline, RunOptions.defaults()));
    runs.get(0).nodes().forEach(node -> nodes.add(node.name()));
    Optional<List<Sample>> rejects =
        samples == 0
            ? Optional.empty()
            : Optional.of(
                pipeline.nodes().stream()
                    .filter(node -> nodes.contains(node.name()))
                    .flatMap(node -> Sample.of(session, pipeline, node, samples).stream())
                    .toList());
    return new Page(new ReportModel(Dataflow.of(pipeline, nodes), runs), updates, rejects).render();
  }
}
