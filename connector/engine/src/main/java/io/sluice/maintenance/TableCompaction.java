package io.sluice.maintenance;

import io.sluice.format.delta.action.LiveFile;
import io.sluice.format.delta.history.FileFacts;
import io.sluice.format.delta.history.FileRewrite;
import io.sluice.format.delta.log.DeltaSnapshot;
import io.sluice.format.delta.table.DeltaTarget;
import io.sluice.format.delta.table.SoleValues;
import io.sluice.write.ownership.Owner;
import io.sluice.write.ownership.StoredSharing;
import io.sluice.write.ownership.WriterTransactions;
import io.sluice.write.quarantine.TableRejects;
import java.io.IOException;
import java.time.Duration;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * Compacts a table so that every file keeps one owner, and every tag that a write will look for.
 */
final class TableCompaction {
  private static final String OWN_TAGS = "sluice.";

  /**
   * How long after its rejects a write without a transaction id may still commit its other rows.
   */
  private static final Duration LONGEST_COMMIT = Duration.ofDays(1);

  private final DeltaTarget target;
  private final MaintenancePolicy policy;
  private final Compaction compaction;
  private final StoredSharing sharing;
  private final Set<String> lastTransactions;

  TableCompaction(DeltaTarget target, DeltaSnapshot snapshot, MaintenancePolicy policy) {
    this.target = target;
    this.policy = policy;
    this.compaction = new Compaction(target, snapshot, policy.fileBytes());
    this.sharing = StoredSharing.of(snapshot, target.refusals());
    this.lastTransactions = WriterTransactions.lastTransactionsIn(snapshot);
  }

  void run(MaintenanceTally tally) throws IOException {
    List<List<FileFacts>> partitions = compaction.candidates();
    List<LiveFile> untagged =
        partitions.stream()
            .flatMap(List::stream)
            .map(FileFacts::file)
            .filter(this::hidesOwner)
            .toList();
    Map<String, Optional<String>> owners =
        new SoleValues(target).of(untagged, sharing.ownerOfRow(target.session()));
    if (owners.size() < untagged.size()) {
      tally.note(
          "not compacted: %s in which another tool has mixed several writers' rows"
              .formatted(MaintenanceTally.files(untagged.size() - owners.size())));
    }
    List<FileRewrite.Bin> bins =
        partitions.stream()
            .flatMap(files -> compaction.pack(files, file -> kindOf(file, owners)).stream())
            .toList();
    long planned = bins.stream().mapToLong(bin -> bin.files().size()).sum();
    if (policy.isDryRun()) {
      tally.compacted(new FileRewrite.Outcome(planned, bins.size()));
      return;
    }
    compaction.run(bins, tally::compacted);
    long lost = planned - tally.result().compacted();
    if (lost > 0) {
      tally.note(
          "not compacted: %s, because another writer changed the table meanwhile"
              .formatted(MaintenanceTally.files(lost)));
    }
  }

  private boolean hidesOwner(LiveFile file) {
    return sharing.isShared() && !file.tags().containsKey(Owner.TAG);
  }

  /** An untagged file gets no tag, so that its rows are judged afterwards as they were before. */
  private Optional<Compaction.Kind> kindOf(FileFacts facts, Map<String, Optional<String>> owners) {
    Map<String, String> tags = new HashMap<>(facts.file().tags());
    tags.keySet().removeIf(key -> !key.startsWith(OWN_TAGS));
    if (!mayBeLookedFor(facts)) {
      tags.remove(TableRejects.WRITE_TAG);
      tags.remove(TableRejects.TRANSACTION_TAG);
    }
    return hidesOwner(facts.file())
        ? Optional.ofNullable(owners.get(facts.file().path()))
            .map(owner -> new Compaction.Kind(tags, owner))
        : Optional.of(new Compaction.Kind(tags, Optional.empty()));
  }

  /** A write that is retried, or still committing, finds its rejects by their files' tags. */
  private boolean mayBeLookedFor(FileFacts facts) {
    String transaction = facts.file().tags().get(TableRejects.TRANSACTION_TAG);
    if (transaction != null) {
      return lastTransactions.contains(transaction);
    }
    Duration wait = Collections.min(List.of(LONGEST_COMMIT, policy.abandonedAfter()));
    return facts.modified().isAfter(policy.now().minus(wait));
  }
}
