package io.sluice.run.edit;

import io.sluice.error.ErrorCode;
import io.sluice.provenance.QueryFingerprint;
import io.sluice.provenance.QueryFingerprint.Column;
import io.sluice.provenance.SinkFingerprint;
import io.sluice.provenance.Source;
import io.sluice.run.edit.Edit.Effect;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.BiPredicate;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * The edits of a node's query, rules and merge, judged against the rows that its sink has.
 *
 * @param stored the paths of the sink's fields, in lower case
 * @param isStorable whether the sink would store a column of the query
 */
record QueryEdits(
    SinkFingerprint before, SinkFingerprint now, Set<String> stored, Predicate<String> isStorable) {
  /** After an upgrade, an unedited definition may have other hashes. */
  static boolean onlySchemeDiffers(SinkFingerprint before, SinkFingerprint now) {
    return isSameText(before, now) && !before.query().scheme().equals(now.query().scheme());
  }

  /** A setting counts only for the queries that use it. */
  static Stream<String> settingsThatDiffer(QueryFingerprint old, QueryFingerprint query) {
    return query.settings().entrySet().stream()
        .filter(
            own ->
                !old.settings().getOrDefault(own.getKey(), own.getValue()).equals(own.getValue()))
        .map(Map.Entry::getKey);
  }

  List<Edit> find() {
    List<Edit> edits = new ArrayList<>();
    if (onlySchemeDiffers(before, now)) {
      return edits;
    }
    if (!replacesRows()) {
      ofMerge(edits);
      ofSpellings(edits);
    }
    ofColumns(edits);
    // Without an edit, what differs is the input: a source that gained a column is no news.
    if (!isSameText(before, now)) {
      ofQuery(edits);
      ofRules(edits);
    }
    settingsThatDiffer(before.query(), now.query())
        .forEach(key -> edits.add(harmless(key + " changed")));
    return edits;
  }

  private static boolean isSameText(SinkFingerprint before, SinkFingerprint now) {
    return !now.text().isEmpty() && now.text().equals(before.text());
  }

  private boolean replacesRows() {
    return now.kind() == SinkFingerprint.Kind.OVERWRITE && !now.streams();
  }

  private Edit harmless(String what) {
    return new Edit(what, replacesRows() ? Effect.NONE : Effect.NEW_ROWS);
  }

  /** A batch may be given other rows in each run, by a variable or an edit. */
  private Edit ofInput(String what) {
    return now.streams() ? harmless(what) : new Edit(what, Effect.NONE);
  }

  private void ofColumns(List<Edit> edits) {
    List<String> gone = onlyIn(before.query().fields(), now.query().fields());
    List<String> added = onlyIn(now.query().fields(), before.query().fields());
    // One that the table no longer has was renamed or dropped there too.
    List<String> left = gone.stream().filter(stored::contains).toList();
    List<String> coming = added.stream().filter(isStorable).toList();
    boolean followsFiles =
        isSameText(before, now)
            && now.query().lookups().stream()
                .anyMatch(read -> !read.kind().equals(SourceLabels.TABLE));
    if (!replacesRows() && !followsFiles && !left.isEmpty() && !coming.isEmpty()) {
      String what = "%s goes and %s comes, which would be NULL in the earlier rows";
      edits.add(new Edit(what.formatted(columns(left), columns(coming)), Effect.STOP_OR_KEEP));
    } else if (!isSameText(before, now)) {
      if (!added.isEmpty()) {
        edits.add(harmless(columns(added) + " added"));
      }
      if (!gone.isEmpty()) {
        edits.add(harmless(columns(gone) + " removed"));
      }
    }
  }

  /** Such a column is often a key, whose new rows would no longer meet the old. */
  private void ofSpellings(List<Edit> edits) {
    List<String> names =
        columnsWhere((was, is) -> is.respells(was)).stream().filter(isStorable).toList();
    if (!names.isEmpty() && now.kind() != SinkFingerprint.Kind.OVERWRITE) {
      String what = "a value's type has changed, and so would its text or hash in %s";
      edits.add(new Edit(what.formatted(columns(names)), Effect.STOP_OR_KEEP));
    }
  }

  private void ofQuery(List<Edit> edits) {
    QueryFingerprint old = before.query();
    QueryFingerprint query = now.query();
    if (!old.rows().equals(query.rows())) {
      String what = "a filter, join or grouping changed";
      edits.add(old.rowsFormula().equals(query.rowsFormula()) ? ofInput(what) : harmless(what));
    }
    List<String> recomputed = columnsWhere((was, is) -> !was.value().equals(is.value()));
    if (!recomputed.isEmpty()) {
      String what = "the expression of %s changed".formatted(columns(recomputed));
      boolean areConstants = columnsWhere(QueryEdits::areConstants).containsAll(recomputed);
      edits.add(areConstants ? ofInput(what) : harmless(what));
    }
    if (differ(old.lookups(), query.lookups(), Source::isSameAs)) {
      String what =
          "it reads %s in place of %s"
              .formatted(StateEdits.namesOf(query.lookups()), StateEdits.namesOf(old.lookups()));
      edits.add(ofInput(what));
    } else if (differ(
            allOf(old), allOf(query), (one, other) -> one.options().equals(other.options()))
        && allOf(old).size() == allOf(query).size()) {
      edits.add(ofInput("the options of a source changed"));
    }
  }

  private void ofRules(List<Edit> edits) {
    Set<String> names = new TreeSet<>(before.rules().keySet());
    names.addAll(now.rules().keySet());
    for (String name : names) {
      String old = before.rules().get(name);
      String rule = now.rules().get(name);
      if (!Objects.equals(old, rule)) {
        String change = old == null ? "added" : rule == null ? "removed" : "changed";
        edits.add(harmless("rule %s %s".formatted(name, change)));
      }
    }
  }

  private void ofMerge(List<Edit> edits) {
    SinkFingerprint.Merge old = before.merge();
    SinkFingerprint.Merge merge = now.merge();
    if (old.scheme().isEmpty() || merge.scheme().isEmpty()) {
      return;
    }
    Optional<String> what = Optional.empty();
    if (!old.scheme().equals(merge.scheme())) {
      what = Optional.of("it merged as %s, and now as %s".formatted(old.scheme(), merge.scheme()));
    } else if (!old.keys().equals(merge.keys()) && stored.containsAll(old.keys())) {
      what = Optional.of("its keys were %s, and are now %s".formatted(old.keys(), merge.keys()));
    } else if (!old.sequence().equals(merge.sequence()) && !isRenamedInTable(old, merge)) {
      what =
          Optional.of(
              "its sequence was %s, and is now %s".formatted(old.sequence(), merge.sequence()));
    }
    List<String> recomputed =
        columnsWhere(this::hasOtherValues).stream()
            .filter(name -> merge.keys().contains(name) || merge.sequenceColumns().contains(name))
            .toList();
    if (what.isPresent()) {
      edits.add(new Edit(what.get(), Effect.STOP, ErrorCode.MERGE_STATE_CONFLICT));
    } else if (!recomputed.isEmpty() && !isSameText(before, now)) {
      edits.add(
          new Edit(
              "its key or sequence %s is computed in another way".formatted(columns(recomputed)),
              Effect.STOP_OR_KEEP,
              ErrorCode.MERGE_STATE_CONFLICT));
    } else if (!old.options().equals(merge.options())) {
      edits.add(harmless("its merge options changed"));
    }
  }

  /** The CDC state follows such a column, and the merge itself checks the rest. */
  private boolean isRenamedInTable(SinkFingerprint.Merge old, SinkFingerprint.Merge merge) {
    return !merge.sequenceColumns().isEmpty()
        && stored.containsAll(merge.sequenceColumns())
        && !stored.containsAll(old.sequenceColumns())
        && onlyIn(before.query().fields(), now.query().fields())
            .containsAll(onlyIn(old.sequenceColumns(), merge.sequenceColumns()));
  }

  /** Not just because another table is joined, or its source is another day's file. */
  private boolean hasOtherValues(Column was, Column is) {
    if (!now.streams() && areConstants(was, is)) {
      return false;
    }
    List<Source> used = is.reads().stream().map(allOf(now.query())::get).toList();
    return !was.formula().equals(is.formula())
        || was.reads().stream()
            .map(allOf(before.query())::get)
            .anyMatch(
                source ->
                    used.stream().noneMatch(source::isSameAs)
                        && allOf(now.query()).stream().anyMatch(source::isSameAs));
  }

  private static boolean areConstants(Column was, Column is) {
    return was.reads().isEmpty() && is.reads().isEmpty();
  }

  /** Of the columns that both queries have. */
  private List<String> columnsWhere(BiPredicate<Column, Column> test) {
    return now.query().columns().stream()
        .filter(
            is ->
                before.query().columns().stream()
                    .anyMatch(was -> was.name().equals(is.name()) && test.test(was, is)))
        .map(Column::name)
        .toList();
  }

  private static List<Source> allOf(QueryFingerprint query) {
    return Stream.concat(query.streams().stream(), query.lookups().stream()).toList();
  }

  private static boolean differ(
      List<Source> old, List<Source> now, BiPredicate<Source, Source> same) {
    return old.size() != now.size()
        || IntStream.range(0, old.size()).anyMatch(at -> !same.test(old.get(at), now.get(at)));
  }

  /** Without the fields of a struct that is itself among them. */
  private static List<String> onlyIn(List<String> these, List<String> those) {
    Set<String> paths = new TreeSet<>(these);
    those.forEach(paths::remove);
    return paths.stream()
        .filter(path -> !path.contains(".") || !paths.contains(path.replaceFirst("\\.[^.]*$", "")))
        .toList();
  }

  private static String columns(List<String> names) {
    return (names.size() == 1 ? "column " : "columns ") + String.join(", ", names);
  }
}
