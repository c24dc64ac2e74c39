package io.sluice.merge.state;

import java.io.Serializable;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * Sums of hashes over all of a writer's rows. An OPTIMIZE leaves them and a RESTORE does not, so
 * they tell the two apart once the log has dropped both.
 *
 * @param rows over the keys, starts and ends; null if the sums are not known
 * @param columns over each column's values with their keys and starts; a NULL adds nothing
 */
public record RowDigest(@Nullable Long rows, Map<String, Long> columns) implements Serializable {
  public static final RowDigest UNKNOWN = new RowDigest(null, Map.of());

  public boolean known() {
    return rows != null;
  }

  /** Still names its columns. */
  public RowDigest unknown() {
    Map<String, Long> kept = new TreeMap<>(columns);
    kept.keySet().removeIf(RowDigest::isDropped);
    return new RowDigest(null, kept);
  }

  /** Unknown if the change leaves a column to the table's own expression. */
  public RowDigest plus(RowDigest change) {
    Map<String, Long> sums = new TreeMap<>(columns);
    change.columns.forEach((column, sum) -> sums.merge(column, sum, Long::sum));
    return rows != null && change.rows != null && sums.size() == change.columns.size()
        ? new RowDigest(rows + change.rows, sums)
        : new RowDigest(null, sums).unknown();
  }

  /** A column that seems dropped may have been renamed, if only the log had its physical name. */
  public boolean matches(RowDigest found) {
    return rows != null
        && rows.equals(found.rows)
        && sums().equals(found.sums())
        && columns.entrySet().stream()
            .allMatch(own -> isDropped(own.getKey()) || found.columns.entrySet().contains(own));
  }

  RowDigest renamed(UnaryOperator<String> name) {
    Map<String, Long> sums = new TreeMap<>();
    columns.forEach((column, sum) -> sums.merge(name.apply(column), sum, Long::sum));
    return new RowDigest(rows, sums);
  }

  private List<Long> sums() {
    return columns.values().stream().filter(sum -> sum != 0).sorted().toList();
  }

  private static boolean isDropped(String column) {
    return column.startsWith(StateColumns.DROPPED);
  }
}
