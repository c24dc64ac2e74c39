package io.sluice.run;

import io.sluice.spec.PipelineSpec;
import java.util.LinkedHashMap;
import java.util.function.Consumer;
import io.sluice.sink.MaintenancePolicy;
import io.sluice.spec.TargetSpec;
import io.sluice.sink.MaintenanceResult;
import java.util.ArrayList;
import io.sluice.sink.TargetMaintenance;
import org.slf4j.Logger;
import io.sluice.error.ErrorCode;
import java.util.Map;
import io.sluice.error.PipelineException;
import org.apache.spark.sql.SparkSession;
import org.slf4j.LoggerFactory;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
/** Compacts, vacuums and tidies what a pipeline stores. */
public final class Maintenance {
  private static final Logger LOG = LoggerFactory.getLogger(Maintenance.class);

  private final SparkSession session;
  private final PipelineSpec pipeline;
  private final MaintenancePolicy policy;
  private final TargetMaintenance upkeep;
  private final MaintainedTargets chosen;

  

  /**
   * What became of one table, folder or staging area.
   *
   * @param errors the result's failures, fit to be shown
   */
  public record Outcome(String name, String role, MaintenanceResult result, List<PipelineException> errors) {}

  /** Takes the nodes that the options select. */
  public Maintenance(SparkSession base, PipelineSpec pipeline, RunOptions options, MaintenancePolicy policy) {
    this.session = NodeSessions.open(base, pipeline);
    // A rewrite that passed over a file would lose its rows for good.
    session.conf().set("spark.sql.files.ignoreMissingFiles", false);
    session.conf().set("spark.sql.files.ignoreCorruptFiles", false);
    this.pipeline = pipeline;
    this.policy = policy;
    this.upkeep = new TargetMaintenance(session, policy);
    this.chosen = new MaintainedTargets(session, pipeline, options);
  }

  /** By name, the tables that promise to keep removed files for longer than the policy does. */
  public Map<String, Duration> brokenLimits() {
    Map<String, Duration> limits = new LinkedHashMap<>();
    for (MaintainedTargets.Entry entry : chosen.targets()) {
      try {
        upkeep.brokenLimit(entry.target()).ifPresent(limit -> limits.put(entry.name(), limit));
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
    if (policy.isDryRun()) {
      return maintain(started);
    }
    try (RunLock lock = RunLock.take(pipeline)) {
      return maintain(started);
    }
  }

  /** Delta takes its settings, those for storage too, from the thread's session. */
  private List<Outcome> maintain(Consumer<String> started) {
    scala.Option<SparkSession> before = SparkSession.getActiveSession();
    SparkSession.setActiveSession(session);
    try {
      return maintainEach(started);
    } finally {
      if (before.isDefined()) {
        SparkSession.setActiveSession(before.get());
      } else {
        SparkSession.clearActiveSession();
      }
    }
  }

  private List<Outcome> maintainEach(Consumer<String> started) {
    StreamPositions streams = new StreamPositions(session, pipeline);
    List<Outcome> outcomes = new ArrayList<>();
    for (MaintainedTargets.Entry entry : chosen.targets()) {
      started.accept(Failures.hide(entry.name(), pipeline.secrets()));
      TargetSpec target = entry.target();
      
      outcomes.add(
          outcome(
              entry.name(),
              entry.role(),
              upkeep.run(target, entry.sinks(), id -> streams.of(target.path(), id))));
    }
    for (TargetSpec area : chosen.stagingAreas()) {
      MaintenanceResult result = upkeep.sweep(area);
      if (!result.isEmpty()) {
        outcomes.add(outcome(pipeline.names().shown(area.path()) + "/_sluice-*", "staging", result));
      }
    }
    return outcomes;
  }

  private Outcome outcome(String name, String role, MaintenanceResult result) {
    result.failures().forEach(failure -> LOG.error("The maintenance of {} failed", name, failure));
    return new Outcome(
        Failures.hide(name, pipeline.secrets()),
        role,
        result,
        result.failures().stream()
            .map(failure -> Failures.explain(failure, ErrorCode.STORAGE_FAILED, "Remove the cause and maintain again."))
            .map(error -> Failures.hide(error, pipeline.secrets()))
            .toList());
  }
}
