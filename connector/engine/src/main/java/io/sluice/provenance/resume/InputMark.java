package io.sluice.provenance.resume;

import io.sluice.provenance.Digest;
import io.sluice.provenance.QueryFingerprint;
import io.sluice.provenance.Source;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * What a batch has read, in a form that can be stored.
 *
 * @param query hashes of the parts of its query that choose its rows
 * @param columns a hash of each column's formula
 * @param tables the version of each Delta table, by its id
 * @param files for each plain file a hash of its path, and one of its size and time
 * @param deliveries the folders, by name, of the rows that other nodes have handed to it
 * @param day of a snapshot whose rows carry the date; otherwise empty
 * @param content a hash of the rows, if the sources have no versions; otherwise empty
 */
public record InputMark(
    Set<String> query,
    Set<String> columns,
    Map<String, Long> tables,
    Set<String> files,
    Set<String> deliveries,
    String day,
    String content) {
  public InputMark withDeliveries(Set<String> others) {
    return new InputMark(query, columns, tables, files, others, day, content);
  }

  InputMark withContent(String hash) {
    return new InputMark(query, columns, tables, files, deliveries, day, hash);
  }

  /** A further column, such as a new file brings, makes no other query. */
  boolean hasQueryOf(InputMark then) {
    return query.containsAll(then.query) && columns.containsAll(then.columns);
  }

  boolean hasRewrittenFileOf(InputMark then) {
    Set<String> paths = ChosenFiles.pathsOf(then.files);
    return files.stream()
        .anyMatch(file -> !then.files.contains(file) && paths.contains(ChosenFiles.pathOf(file)));
  }

  /** Beside handed rows, the rest is only looked up. */
  boolean sharesInputWith(InputMark then) {
    if (!deliveries.isEmpty()) {
      return !Collections.disjoint(deliveries, then.deliveries);
    }
    return !Collections.disjoint(tables.keySet(), then.tables.keySet())
        || !Collections.disjoint(ChosenFiles.pathsOf(files), ChosenFiles.pathsOf(then.files));
  }

  /** The names of those that are computed from a source's. */
  static List<String> readColumnsOf(QueryFingerprint query) {
    return query.columns().stream()
        .filter(column -> !column.reads().isEmpty())
        .map(QueryFingerprint.Column::name)
        .toList();
  }

  static Set<String> columnsOf(QueryFingerprint query) {
    return query.columns().stream()
        .map(column -> Digest.ofText(column.name() + " " + column.value()))
        .collect(Collectors.toSet());
  }

  static Set<String> partsOf(QueryFingerprint query, List<String> settings) {
    List<String> parts = new ArrayList<>(settings);
    parts.add(query.rows());
    for (Source source : query.lookups()) {
      // A table is known by its id, which stays when it is renamed.
      String name = source.kind().equals("table") ? source.writer() : source.name();
      parts.add(name + " " + source.options());
    }
    query.settings().forEach((key, value) -> parts.add(key + " " + value));
    return Set.copyOf(parts.stream().map(Digest::ofText).toList());
  }
}
