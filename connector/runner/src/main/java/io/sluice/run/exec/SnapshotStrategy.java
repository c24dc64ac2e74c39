package io.sluice.run.exec;

import io.sluice.Sluice;
import io.sluice.api.MergeResult;
import io.sluice.api.WriteResult;
import io.sluice.catalyst.Sessions;
import io.sluice.error.ErrorCode;
import io.sluice.error.PipelineException;
import io.sluice.ingest.read.NoRowsYet;
import io.sluice.maintenance.SnapshotNotes;
import io.sluice.pipeline.NodeWrite;
import io.sluice.pipeline.SnapshotSource;
import io.sluice.provenance.QueryFingerprint;
import io.sluice.run.edit.SourceLabels;
import io.sluice.run.edit.Verdict;
import io.sluice.run.update.WriteOptions;
import java.util.List;
import java.util.Optional;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;

/**
 * Merges a function's snapshots until it has no newer one. Each commit holds its version, so the
 * table alone says where to go on.
 */
final class SnapshotStrategy extends NodeStrategy {
  private final SnapshotSource source;
  private final NodeWrite write;

  SnapshotStrategy(NodeContext context, SnapshotSource source) {
    super(context);
    this.source = source;
    this.write = node.writes().get(0);
  }

  @Override
  boolean attempt(SparkSession session) {
    while (!update.state().isOver(write)) {
      if (update.stop().isRaised()) {
        return false;
      }
      Optional<String> last =
          update.state().isPending(write)
              ? Optional.empty()
              : SnapshotNotes.lastOf(session, write.first().spec());
      Optional<SnapshotSource.Version> next = source.series().after(session, last);
      if (next.isEmpty()) {
        if (last.isEmpty()) {
          throw new NoRowsYet(source + " has no snapshot yet");
        }
        update.state().wrote(write);
        break;
      }
      add(0, context.inTurn(write, clears -> merge(session, next.get(), clears)));
    }
    add(0, WriteResult.NOTHING);
    context.defineViews(session);
    return true;
  }

  @Override
  boolean isRepeatable() {
    return true;
  }

  private WriteResult merge(SparkSession session, SnapshotSource.Version snapshot, boolean clears) {
    Dataset<Row> given =
        new SourceLabels(session, update.pipeline(), false)
            .of(source, false)
            .orElseThrow()
            .label(Sessions.moved(snapshot.rows(), session));
    Dataset<Row> rows =
        new NodeContext(update, node, context.task().startingWith(given)).compute(session, write);
    Verdict verdict = context.admit(session, write, QueryFingerprint.of(rows));
    WriteOptions options =
        context.optionsOf(write, clears).stamped(verdict.stamps()).asOf(snapshot);
    update.state().willWrite(write, List.of());
    rows.write().format("pipeline").options(options.toMap()).save();
    // The refresh is done, but a write that is made once is not over before its last snapshot.
    update.state().cleared(write);
    update.state().markFilled(node, write);
    WriteResult result = Sluice.lastResult(session).orElseThrow();
    if (result.merge().filter(MergeResult::snapshotSkipped).isPresent()) {
      throw new PipelineException(
          ErrorCode.MERGE_STATE_CONFLICT,
          "Version %s of %s is not newer than the table's last snapshot."
              .formatted(snapshot.text(), source),
          "Return versions that rise, also in the type of the table's start column. "
              + Remedies.rebuild(node));
    }
    return result;
  }
}
