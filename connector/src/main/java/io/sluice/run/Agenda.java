package io.sluice.run;

import io.sluice.error.ErrorCode;
import io.sluice.error.PipelineException;
import io.sluice.sink.TableUpkeep;
import io.sluice.spec.Feed;
import io.sluice.spec.Format;
import io.sluice.spec.NodeSink;
import io.sluice.spec.NodeSpec;
import io.sluice.spec.PipelineSpec;
import io.sluice.spec.TargetSpec;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.spark.sql.SparkSession;

/**
 * Which nodes a run takes, and which of them it rebuilds. It is settled before anything changes.
 *
 * @param nodes each after those that it needs
 * @param refreshes for each node that is rebuilt, why
 */
record Agenda(List<String> nodes, Map<String, String> refreshes) {
  private static final String RESET_ALLOWED = "pipelines.reset.allowed";

  /** A refresh reaches the streams below it, whether or not they are selected. */
  static Agenda of(PipelineSpec pipeline, RunState state, Set<String> selected, boolean isFull) {
    Map<String, String> refreshes = new LinkedHashMap<>();
    Set<String> asked = new HashSet<>();
    for (String name : pipeline.graph().order()) {
      NodeSpec node = pipeline.node(name);
      List<Feed> feeds = pipeline.lineageOf(name).feeds();
      if (node.writes().isEmpty()) {
        continue;
      }
      Optional<String> reason = Optional.empty();
      if (selected.contains(name)
          && (isFull || node.writes().stream().anyMatch(state::isPending))) {
        reason = Optional.of(isFull ? "full refresh" : "finishing an earlier refresh");
      }
      reason =
          reason.or(
              () ->
                  feeds.stream()
                      .map(Feed::node)
                      .filter(asked::contains)
                      .findFirst()
                      .map("%s is refreshed"::formatted));
      if (reason.isPresent()) {
        asked.add(name);
      } else if (selected.contains(name)) {
        reason =
            feeds.stream()
                .flatMap(
                    feed ->
                        node.writes().stream()
                            .filter(write -> state.follows(write, feed))
                            .flatMap(
                                write -> {
                                  if (refreshes.containsKey(feed.node())
                                      || (selected.contains(feed.node())
                                          && overwrites(pipeline, state, feed))) {
                                    return Stream.of("%s replaces its rows".formatted(feed.node()));
                                  }
                                  return state.isBehind(write, feed)
                                      ? Stream.of("%s has replaced its rows".formatted(feed.node()))
                                      : Stream.<String>empty();
                                }))
                .findFirst();
      }
      reason.ifPresent(why -> refreshes.put(name, why));
    }
    return new Agenda(
        pipeline.graph().order().stream()
            .filter(name -> selected.contains(name) || refreshes.containsKey(name))
            .toList(),
        refreshes);
  }

  /** Refuses the run if it would clear a table that forbids it. */
  void checkAllowed(SparkSession session, PipelineSpec pipeline) {
    refreshes.forEach(
        (name, reason) -> {
          for (NodeSink sink : pipeline.node(name).sinks()) {
            sink.targets().stream()
                .filter(target -> forbidsReset(session, target))
                .findFirst()
                .ifPresent(
                    target -> {
                      throw new PipelineException(
                          ErrorCode.RESET_FORBIDDEN,
                          "%s: node '%s' would have to be rebuilt (%s), but its table %s has %s=false."
                              .formatted(
                                  sink.location(),
                                  name,
                                  reason,
                                  pipeline.names().shown(target.path()),
                                  RESET_ALLOWED),
                          "Leave it and the nodes that it streams out with --select, or set the"
                              + " property to true. Nothing was changed.");
                    });
          }
        });
  }

  Optional<String> refreshOf(String node) {
    return Optional.ofNullable(refreshes.get(node));
  }

  private static boolean overwrites(PipelineSpec pipeline, RunState state, Feed feed) {
    return !feed.takesChanges()
        && state.hasRun(feed.sink())
        && pipeline.node(feed.node()).sinks().stream()
            .anyMatch(sink -> sink.key().equals(feed.sink()) && sink.replacesRows());
  }

  /**
   * The definition wins, since the write gives the table its properties. A table that is missing
   * has nothing to lose.
   */
  private static boolean forbidsReset(SparkSession session, TargetSpec target) {
    return target.format() == Format.DELTA
        && new TableUpkeep(session, target)
            .definition()
            .flatMap(table -> valueIn(target.properties()).or(() -> valueIn(table.properties())))
            .filter(value -> !value.strip().equalsIgnoreCase("true"))
            .isPresent();
  }

  private static Optional<String> valueIn(Map<String, String> properties) {
    return properties.entrySet().stream()
        .filter(property -> property.getKey().equalsIgnoreCase(RESET_ALLOWED))
        .map(Map.Entry::getValue)
        .findFirst();
  }
}
