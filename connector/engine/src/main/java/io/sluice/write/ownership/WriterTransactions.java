package io.sluice.write.ownership;

import io.sluice.format.delta.action.Commit;
import io.sluice.format.delta.log.DeltaSnapshot;
import io.sluice.merge.state.StateFolder;
import io.sluice.spec.TransactionId;
import io.sluice.storage.TargetVersion;
import java.net.URLDecoder;
import java.net.URLEncoder;
import java.nio.charset.StandardCharsets;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/**
 * One writer's idempotency markers in one target, kept as Delta transaction ids under a prefix. An
 * unshared target has no prefix, so its markers are the ones that plain Delta writes and honours.
 */
public record WriterTransactions(String prefix, Optional<TransactionId> transaction) {
  /** Delta keeps the last version written, not the highest, and reads -1 as "never". */
  private static final long FORGOTTEN = -1;

  private static final Pattern MERGE_STATE =
      Pattern.compile("(?:sluice:([^:/]*):)?" + Pattern.quote(Commit.MERGE_STATE));

  /** The names are encoded, so that no writer's prefix is the start of another's. */
  public static WriterTransactions of(List<String> names, Optional<TransactionId> transaction) {
    String prefix =
        names.stream()
            .map(name -> URLEncoder.encode(name, StandardCharsets.UTF_8))
            .collect(Collectors.joining("/", "sluice:", ":"));
    return new WriterTransactions(names.isEmpty() ? "" : prefix, transaction);
  }

  /**
   * Negative if this transaction is new, zero if it was the last one, positive if later ones
   * followed.
   */
  public int progress(TargetVersion snapshot) {
    return transaction
        .map(own -> Long.compare(snapshot.marker(prefix + own.application()), own.version()))
        .orElse(-1);
  }

  public boolean isAlreadyCommitted(TargetVersion snapshot) {
    return progress(snapshot) >= 0;
  }

  /** For a commit that records no transaction of its own. */
  public WriterTransactions withoutOwn() {
    return new WriterTransactions(prefix, Optional.empty());
  }

  /** This transaction as text; "" if there is none. */
  public String name() {
    return transaction.map(own -> prefix + own.application() + "@" + own.version()).orElse("");
  }

  /** This transaction's marker. */
  public Map<String, Long> own() {
    return transaction
        .map(own -> Map.of(prefix + own.application(), own.version()))
        .orElse(Map.of());
  }

  /** This transaction's marker, in place of all that the writer had. */
  public Map<String, Long> afresh(TargetVersion snapshot) {
    Map<String, Long> markers = new HashMap<>();
    for (Map.Entry<String, Long> marker : snapshot.markers().entrySet()) {
      if (marker.getKey().startsWith(prefix) && marker.getValue() != FORGOTTEN) {
        markers.put(marker.getKey(), FORGOTTEN);
      }
    }
    markers.putAll(own());
    return markers;
  }

  /** Its version is the id of the writer's CDC state. */
  public String ofMergeState() {
    return prefix + Commit.MERGE_STATE;
  }

  /**
   * The writer of each CDC state that a table has or has cleared, by its marker; empty for an
   * unshared table's.
   */
  public static Map<String, Optional<String>> mergeStatesIn(TargetVersion snapshot) {
    Map<String, Optional<String>> writers = new TreeMap<>();
    for (String id : snapshot.markers().keySet()) {
      Matcher state = MERGE_STATE.matcher(id);
      if (state.matches()) {
        Optional<String> encoded = Optional.ofNullable(state.group(1));
        writers.put(id, encoded.map(name -> URLDecoder.decode(name, StandardCharsets.UTF_8)));
      }
    }
    return writers;
  }

  /** The {@link #name} of the last transaction under each id. */
  public static Set<String> lastTransactionsIn(TargetVersion snapshot) {
    return snapshot.markers().entrySet().stream()
        .map(marker -> marker.getKey() + "@" + marker.getValue())
        .collect(Collectors.toSet());
  }

  /** For a commit that replaces all of the writer's rows. */
  public Map<String, Long> clearingMergeState(TargetVersion snapshot, StateFolder folder) {
    return checkMergeState(snapshot, folder) ? Map.of(ofMergeState(), FORGOTTEN) : Map.of();
  }

  /**
   * The same for a change that adds no file. Without a marker it might make no commit, and leave
   * the tombstones that a RESTORE or a CLONE has brought.
   */
  public Map<String, Long> clearingUnrecordedMergeState(
      DeltaSnapshot snapshot, StateFolder folder) {
    return folder.mayHaveUnrecordedState(snapshot.version())
        ? Map.of(ofMergeState(), FORGOTTEN)
        : Map.of();
  }

  /** To run after such a commit. The state's files go once no RESTORE can need them. */
  public Runnable retirementOfMergeState(DeltaSnapshot snapshot, StateFolder folder) {
    return checkMergeState(snapshot, folder)
        ? folder.retirement(snapshot.definition().orElseThrow())
        : () -> {};
  }

  /** Whether there is a state to clear. Refuses a newer Sluice's. */
  public boolean checkMergeState(TargetVersion snapshot, StateFolder folder) {
    long id = snapshot.marker(ofMergeState());
    if (id != FORGOTTEN) {
      folder.checkFormat(id);
    }
    return id != FORGOTTEN;
  }
}
