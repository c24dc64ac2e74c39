package io.sluice.spec;

import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * How a sink's rows, as change events, are merged into its table. Columns are named as the user
 * typed them, without backticks.
 *
 * @param keepsHistory SCD type 2
 * @param stored the input's columns that the table gets, beside the keys
 * @param tracked the columns whose change starts a new version
 * @param ignoredNulls the columns in which an event's NULL keeps the earlier value
 * @param noRestoreAfter a merge's version, after which the user vouches for the log's lost commits
 */
public record MergeSpec(
    List<String> keys,
    Ordering ordering,
    boolean keepsHistory,
    Optional<String> deleteWhere,
    Optional<String> truncateWhere,
    Selection stored,
    Selection tracked,
    Selection ignoredNulls,
    boolean allowsNullKeys,
    String startColumn,
    String endColumn,
    Optional<String> pruneBefore,
    Optional<Long> noRestoreAfter) {

  /** What puts the events of one key in order. */
  public sealed interface Ordering {}

  /**
   * The values of these columns.
   *
   * @param sql what the user orders by: the columns, or the expression that they hold
   * @param name of each part of that, by which the table's state knows the sequence
   * @param flows the same for each node that is said to merge into the table
   */
  public record BySequence(
      List<String> columns, String sql, List<String> name, Map<String, List<String>> flows)
      implements Ordering {}

  /** Each write is the whole data set, as of a version. */
  public record BySnapshot(
      Optional<String> version,
      Optional<String> versionType,
      Optional<String> note,
      boolean allowsEmpty)
      implements Ordering {}

  /** The later write wins. */
  public record ByArrival() implements Ordering {}

  /** Only the named columns, or all but those. */
  public record Selection(boolean only, List<String> names) {
    public boolean contains(String column) {
      return only == isAmong(column, names);
    }
  }

  public static boolean isAmong(String column, List<String> names) {
    return names.stream().anyMatch(column::equalsIgnoreCase);
  }

  public List<String> sequenceColumns() {
    return ordering instanceof BySequence sequence ? sequence.columns() : List.of();
  }

  /** In every column. */
  public boolean ignoresNullUpdates() {
    return !ignoredNulls.only() && ignoredNulls.names().isEmpty();
  }

  /** In some columns, and not in others. */
  public boolean ignoresSomeNullUpdates() {
    return !ignoredNulls.names().isEmpty();
  }

  public boolean isSnapshot() {
    return ordering instanceof BySnapshot;
  }

  /** The start and end columns; none without history. */
  public List<String> intervalColumns() {
    return keepsHistory ? List.of(startColumn, endColumn) : List.of();
  }

  /** A sequence differs in every event, so it starts a version only where it is listed. */
  public boolean tracks(String column) {
    return tracked.contains(column) && (tracked.only() || !isAmong(column, sequenceColumns()));
  }
}
