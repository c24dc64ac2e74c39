package io.sluice.run.maintain;

import io.sluice.error.ErrorCode;
import io.sluice.error.PipelineException;
import io.sluice.maintenance.MaintenancePolicy;
import io.sluice.maintenance.MaintenanceResult;
import io.sluice.maintenance.TargetMaintenance;
import io.sluice.pipeline.NodeSpec;
import io.sluice.pipeline.PipelineSpec;
import io.sluice.run.RunOptions;
import io.sluice.run.exec.RootFormats;
import io.sluice.run.source.Failures;
import io.sluice.run.state.NodeSessions;
import io.sluice.run.state.RunLock;
import io.sluice.spec.TargetSpec;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Function;
import org.apache.spark.sql.SparkSession;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Compacts, vacuums and tidies what a pipeline stores. */
public final class Maintenance {
  private static final Logger LOG = LoggerFactory.getLogger(Maintenance.class);

  private final SparkSession base;
  private final PipelineSpec pipeline;
  private final MaintenancePolicy policy;

  private final MaintainedTargets chosen;

  /**
   * What became of one table, folder or staging area.
   *
   * @param errors the result's failures, fit to be shown
   */
  public record Outcome(
      String name, String role, MaintenanceResult result, List<PipelineException> errors) {}

  /** Takes the nodes that the options select. */
  public Maintenance(
      SparkSession base, PipelineSpec pipeline, RunOptions options, MaintenancePolicy policy) {
    this.base = base;
    this.pipeline = pipeline;
    this.policy = policy;

    this.chosen = new MaintainedTargets(base, pipeline, options);
  }

  /** By name, the tables that promise to keep removed files for longer than the policy does. */
  public Map<String, Duration> brokenLimits() {
    Map<String, Duration> limits = new LinkedHashMap<>();
    for (MaintainedTargets.Entry entry : chosen.targets()) {
      try {
        inSessionOf(entry, upkeep -> upkeep.brokenLimit(entry.target()))
            .ifPresent(limit -> limits.put(entry.name(), limit));
      } catch (PipelineException unreadable) {
        LOG.debug("{} will fail by itself, and is to stop no other", entry.name(), unreadable);
      }
    }
    return limits;
  }

  /**
   * A target's failure is its outcome. A dry run takes no lock, so that it keeps no run out.
   *
   * @param started hears each target's name
   */
  @SuppressWarnings("try") // The lock is only held.
  public List<Outcome> run(Consumer<String> started) {
    RootFormats.check(base, pipeline);
    pipeline.nodes().stream()
        .filter(NodeSpec::isStream)
        .forEach(
            node -> RootFormats.checkCheckpoints(NodeSessions.open(base, pipeline, node), node));
    if (policy.isDryRun()) {
      return maintain(started);
    }
    try (RunLock lock = RunLock.take(pipeline)) {
      return maintain(started);
    }
  }

  private List<Outcome> maintain(Consumer<String> started) {
    StreamPositions streams = new StreamPositions(base, pipeline);
    List<Outcome> outcomes = new ArrayList<>();
    for (MaintainedTargets.Entry entry : chosen.targets()) {
      started.accept(Failures.hide(entry.name(), pipeline.secrets()));
      TargetSpec target = entry.target();
      MaintenanceResult result =
          inSessionOf(
              entry,
              upkeep -> upkeep.run(target, entry.sinks(), id -> streams.of(target.path(), id)));
      outcomes.add(outcome(entry, result));
    }
    for (MaintainedTargets.Entry area : chosen.stagingAreas()) {
      MaintenanceResult result = inSessionOf(area, upkeep -> upkeep.sweep(area.target()));
      if (!result.isEmpty()) {
        outcomes.add(outcome(area, result));
      }
    }
    return outcomes;
  }

  /** Delta takes its settings, those for storage too, from the thread's session. */
  private <T> T inSessionOf(MaintainedTargets.Entry entry, Function<TargetMaintenance, T> work) {
    scala.Option<SparkSession> before = SparkSession.getActiveSession();
    SparkSession.setActiveSession(entry.session());
    try {
      return work.apply(new TargetMaintenance(entry.session(), policy));
    } finally {
      if (before.isDefined()) {
        SparkSession.setActiveSession(before.get());
      } else {
        SparkSession.clearActiveSession();
      }
    }
  }

  private Outcome outcome(MaintainedTargets.Entry entry, MaintenanceResult result) {
    String name = Failures.hide(entry.name(), pipeline.secrets());
    result.failures().forEach(failure -> LOG.error("The maintenance of {} failed", name, failure));
    List<PipelineException> errors = new ArrayList<>();
    for (Throwable failure : result.failures()) {
      PipelineException error =
          Failures.explain(
              failure, ErrorCode.STORAGE_FAILED, "Remove the cause and maintain again.");
      errors.add(Failures.hide(error, pipeline.secrets()));
    }
    return new Outcome(name, entry.role(), result, List.copyOf(errors));
  }
}
