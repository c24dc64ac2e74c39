package io.sluice.write.destination;

import io.sluice.format.delta.history.DataChanges;
import io.sluice.format.delta.log.DeltaSnapshot;
import io.sluice.format.delta.protocol.TableDefinition;
import io.sluice.format.delta.table.DeltaTarget;
import io.sluice.format.delta.table.ReadCheck;
import io.sluice.write.ownership.Owner;
import java.util.List;
import java.util.Map;

/** Checks that what a write's input has read of a table is still current. */
final class ReadChecks {
  private final SinkRequest request;
  private final List<ReadCheck> checks;

  ReadChecks(SinkRequest request, DeltaTarget target) {
    this.request = request;
    this.checks =
        request.reads().tables().stream().map(read -> new ReadCheck(target, read)).toList();
  }

  /** Throws on a conflict. The owner is that of the snapshot. */
  void check(DeltaSnapshot latest, Owner owner, TableDefinition after) {
    ReadCheck.Writer writer =
        new ReadCheck.Writer(
            owner.rows(after).condition().get(),
            commit -> isOtherWriters(commit, owner),
            this::isFromSameInput);
    checks.forEach(check -> check.check(latest, writer));
  }

  private static boolean isOtherWriters(DataChanges commit, Owner owner) {
    String writer = commit.tags().get(Owner.TAG);
    return writer != null && owner.id().isPresent() && !owner.id().get().equals(writer);
  }

  /** A node may give the rows that it computed once to two writers of one shared table. */
  private boolean isFromSameInput(DataChanges commit) {
    Map<String, String> node = request.nodeTags();
    return request.reads().isMaterialized()
        && !node.isEmpty()
        && commit.tags().entrySet().containsAll(node.entrySet());
  }
}
