package io.sluice.maintenance;

import io.sluice.format.delta.history.FileHistory;
import io.sluice.format.delta.protocol.TableDefinition;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;

/**
 * What maintenance may remove.
 *
 * @param now the time that the ages count back from
 * @param retention of the files that a table has removed; empty for each table's own
 * @param allowsShortRetention whether that may be less than a table's own
 * @param abandonedAfter how long a write must have been idle to count as dead
 * @param stateAge empty to prune no CDC state
 * @param fileBytes the size that compaction aims for
 */
public record MaintenancePolicy(
    Instant now,
    Optional<Duration> retention,
    boolean allowsShortRetention,
    Duration abandonedAfter,
    Optional<Duration> stateAge,
    long fileBytes,
    boolean isDryRun) {
  /** How long Delta's VACUUM waits for a write by default. */
  public static final Duration SAFE_AGE = Duration.ofDays(7);

  Instant abandonedBefore() {
    return now.minus(abandonedAfter);
  }

  /** The table's own retention, if this policy's is under it without leave. */
  Optional<Duration> brokenLimitOf(TableDefinition table) {
    if (retention.isEmpty() || allowsShortRetention) {
      return Optional.empty();
    }
    Duration limit = FileHistory.retentionOf(table);
    return retention.get().compareTo(limit) < 0 ? Optional.of(limit) : Optional.empty();
  }

  Instant removedBefore(TableDefinition table) {
    return now.minus(
        brokenLimitOf(table).or(() -> retention).orElseGet(() -> FileHistory.retentionOf(table)));
  }
}
