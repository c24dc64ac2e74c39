package io.sluice.run.exec;

import io.sluice.error.PipelineException;
import io.sluice.pipeline.NodeSink;
import io.sluice.pipeline.NodeSpec;
import io.sluice.pipeline.PipelineSpec;
import io.sluice.provenance.TargetProvenance;
import io.sluice.run.event.EventJournal;
import io.sluice.run.event.EventLog;
import io.sluice.run.repair.ReplayJournal;
import io.sluice.run.state.RunState;
import io.sluice.stored.StoredFormat;
import io.sluice.write.FormatChecks;
import java.io.BufferedReader;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Objects;
import org.apache.spark.sql.SparkSession;
import org.slf4j.LoggerFactory;

/**
 * Keeps the runner out of a root that a newer Sluice has written, before it logs or marks anything.
 */
public final class RootFormats {
  private RootFormats() {}

  /** The runner's own files. Those that are damaged are left to their readers. */
  public static void check(SparkSession session, PipelineSpec pipeline) {
    check(RunState.fileOf(pipeline, ".json"), StoredFormat.RUN_STATE);
    check(RunState.fileOf(pipeline, ".tables"), StoredFormat.INVENTORY);
    check(RunState.fileOf(pipeline, ".unfinished"), StoredFormat.UNFINISHED_WORK);
    ReplayJournal.filesIn(pipeline).forEach(file -> check(file, StoredFormat.REPLAY));
    try {
      EventJournal.filesOf(pipeline).forEach(file -> check(file, StoredFormat.EVENT_JOURNAL));
    } catch (IOException unreadable) {
      LoggerFactory.getLogger(RootFormats.class).debug("No journal can be listed", unreadable);
    }
    FormatChecks.ofTarget(session, EventLog.targetOf(pipeline));
  }

  /** All that a refresh of the node would clear. */
  static void check(SparkSession session, NodeSpec node) {
    node.sinks().stream()
        .flatMap(sink -> sink.targets().stream())
        .forEach(target -> FormatChecks.ofTarget(session, target));
    checkCheckpoints(session, node);
    for (NodeSink sink : node.sinks()) {
      try {
        if (sink.spec().isOwned()) {
          TargetProvenance.of(session, sink.spec()).find();
        }
      } catch (PipelineException failure) {
        StoredFormat.rethrowIfNewer(failure); // A refresh gets past a damaged record.
      }
    }
  }

  public static void checkCheckpoints(SparkSession session, NodeSpec node) {
    node.writes().stream()
        .flatMap(write -> write.checkpoint().stream())
        .forEach(checkpoint -> FormatChecks.ofCheckpoint(session, checkpoint));
  }

  /** Its first line decides, since one process wrote them all. */
  private static void check(Path file, StoredFormat format) {
    try (BufferedReader lines = Files.newBufferedReader(file)) {
      format.check(Objects.requireNonNullElse(lines.readLine(), ""), file.toString());
    } catch (IOException unreadable) {
      LoggerFactory.getLogger(RootFormats.class).debug("{} states no version", file, unreadable);
    }
  }
}
