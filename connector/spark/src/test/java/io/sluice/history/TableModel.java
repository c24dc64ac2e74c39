package io.sluice.history;

import io.sluice.api.ExpectationResult;
import io.sluice.error.ErrorCode;
import io.sluice.history.Step.Item;
import io.sluice.history.Step.Kind;
import io.sluice.history.Step.Write;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.IntPredicate;
import java.util.function.Predicate;

/**
 * What the manual says a table and its quarantine hold. It knows nothing of files or commits: it
 * keeps every event of every key, and works the rows out when asked.
 */
final class TableModel {
  static final int FATAL_QUANTITY = 13;

  /** In the order of their names. */
  static final List<Rule> RULES =
      List.of(
          new Rule("even", "warn", "qty % 2 = 0", qty -> qty != null && qty % 2 == 0),
          new Rule("not_seven", "drop", "qty <> 7", qty -> qty != null && qty != 7),
          new Rule("positive", "quarantine", "qty > 0", qty -> qty != null && qty > 0),
          new Rule("sane", "fail", "NOT qty <=> 13", qty -> qty == null || qty != FATAL_QUANTITY));

  private static final int BEFORE_ANY_EVENT = -1;
  private static final Comparator<Event> TIE_ORDER =
      Comparator.comparing((Event event) -> event.item().deletes())
          .thenComparing(event -> event.item().serial())
          .thenComparing(Event::extras);

  private final Setup setup;
  private final Map<String, Part> parts = new HashMap<>();
  private Optional<Integer> forbidden = Optional.empty();
  private boolean exists;
  private int extras;

  record Rule(String name, String action, String sql, Predicate<Integer> test) {
    boolean isBrokenBy(Item item) {
      return !item.deletes() && !test.test(item.qty());
    }
  }

  sealed interface Outcome {}

  record Counts(
      long in, long written, long quarantined, long dropped, List<ExpectationResult> rules)
      implements Outcome {
    static final Counts NONE = new Counts(0, 0, 0, 0, List.of());
  }

  record Replayed() implements Outcome {}

  record Refused(ErrorCode code) implements Outcome {}

  record Event(int at, Item item, int extras) {}

  /** All that one writer has. */
  private record Part(
      List<Event> events, List<Map<String, Object>> rejects, Map<String, Integer> transactions) {
    static final Part EMPTY = new Part(List.of(), List.of(), Map.of());
  }

  /** What a RESTORE takes back. Transaction ids and the quarantine stay as they are. */
  record Version(Map<String, List<Event>> events, int extras, Optional<Integer> forbidden) {}

  TableModel(Setup setup) {
    this.setup = setup;
  }

  boolean exists() {
    return exists;
  }

  int extras() {
    return extras;
  }

  Optional<Integer> forbidden() {
    return forbidden;
  }

  void addColumn() {
    extras++;
  }

  void constrain(Optional<Integer> quantity) {
    forbidden = quantity;
  }

  Version version() {
    Map<String, List<Event>> events = new HashMap<>();
    parts.forEach((writer, part) -> events.put(writer, part.events()));
    return new Version(events, extras, forbidden);
  }

  void restore(Version version) {
    for (String writer : setup.writers()) {
      Part part = parts.getOrDefault(writer, Part.EMPTY);
      parts.put(
          writer,
          new Part(
              version.events().getOrDefault(writer, List.of()),
              part.rejects(),
              part.transactions()));
    }
    extras = version.extras();
    forbidden = version.forbidden();
  }

  /** A clone has no transaction ids, and a quarantine of its own. */
  void cloned() {
    parts.replaceAll((writer, part) -> new Part(part.events(), List.of(), Map.of()));
  }

  void delete(IntPredicate ids) {
    parts.replaceAll(
        (writer, part) ->
            new Part(without(writer, part.events(), ids), part.rejects(), part.transactions()));
  }

  Outcome write(Write write) {
    Part before = parts.getOrDefault(write.writer(), Part.EMPTY);
    if (write
        .transaction()
        .filter(own -> own.version() <= before.transactions().getOrDefault(own.application(), -1))
        .isPresent()) {
      return new Replayed();
    }
    if (write.kind() == Kind.RESET && !exists) {
      return Counts.NONE;
    }
    if (write.items().stream().anyMatch(item -> breaks(item, "fail"))) {
      return new Refused(ErrorCode.EXPECTATION_FAILED);
    }
    Part after = after(before, write);
    if (rows(write.writer(), after.events()).stream()
        .anyMatch(row -> forbidden.equals(Optional.of(row.get("qty"))))) {
      return new Refused(ErrorCode.CONSTRAINT_VIOLATED);
    }
    parts.put(write.writer(), after);
    exists = true;
    extras = Math.max(extras, write.extras());
    return write.kind() == Kind.RESET ? Counts.NONE : count(write.items());
  }

  /** Each row as its columns that are not NULL. */
  List<Map<String, Object>> rows() {
    List<Map<String, Object>> rows = new ArrayList<>();
    parts.forEach((writer, part) -> rows.addAll(rows(writer, part.events())));
    return rows;
  }

  List<Map<String, Object>> rejects() {
    return parts.values().stream().flatMap(part -> part.rejects().stream()).toList();
  }

  private Part after(Part before, Write write) {
    Kind kind = write.kind();
    Part kept = kind.clears() ? Part.EMPTY : before;
    List<Event> events =
        new ArrayList<>(
            without(
                write.writer(), kept.events(), id -> kind == Kind.REPLACE_WHERE && id % 2 == 0));
    List<Map<String, Object>> rejects = new ArrayList<>(kept.rejects());
    rejects.removeIf(reject -> kind == Kind.REPLACE_WHERE && (int) reject.get("id") % 2 == 0);
    for (Item item : write.items()) {
      if (breaks(item, "quarantine")) {
        rejects.add(reject(write, item));
      } else if (!breaks(item, "drop")) {
        boolean hasStart = kind.merges() || setup.scdType() == 1;
        events.add(new Event(hasStart ? item.seq() : BEFORE_ANY_EVENT, item, write.extras()));
      }
    }
    Map<String, Integer> transactions =
        new HashMap<>(kind.forgetsTransactions() ? Map.of() : before.transactions());
    write.transaction().ifPresent(own -> transactions.put(own.application(), own.version()));
    return new Part(events, rejects, transactions);
  }

  /** A key whose rows are removed starts anew. One that has none keeps its tombstone. */
  private List<Event> without(String writer, List<Event> events, IntPredicate ids) {
    List<Object> present = rows(writer, events).stream().map(row -> row.get("id")).toList();
    return events.stream()
        .filter(event -> !(ids.test(event.item().id()) && present.contains(event.item().id())))
        .toList();
  }

  private List<Map<String, Object>> rows(String writer, List<Event> events) {
    Map<Integer, TreeMap<Integer, Event>> byKey = new HashMap<>();
    for (Event event : events) {
      byKey
          .computeIfAbsent(event.item().id(), id -> new TreeMap<>())
          .merge(
              event.at(), event, (one, other) -> TIE_ORDER.compare(one, other) > 0 ? one : other);
    }
    List<Map<String, Object>> rows = new ArrayList<>();
    for (TreeMap<Integer, Event> timeline : byKey.values()) {
      for (Event event : timeline.values()) {
        Integer end = timeline.higherKey(event.at());
        if (!event.item().deletes() && (end == null || setup.scdType() == 2)) {
          rows.add(row(writer, event, end));
        }
      }
    }
    return rows;
  }

  private Map<String, Object> row(String writer, Event event, Integer end) {
    Map<String, Object> row = columns(setup, writer, event.item(), event.extras());
    row.put("_pipeline_writer", setup.sharing() == Setup.Sharing.COLUMN ? writer : null);
    if (setup.scdType() == 2) {
      row.put("__start_at", event.at() == BEFORE_ANY_EVENT ? null : (Object) event.at());
      row.put("__end_at", end);
    }
    row.values().removeIf(Objects::isNull);
    return row;
  }

  private Map<String, Object> reject(Write write, Item item) {
    Map<String, Object> row = columns(setup, write.writer(), item, write.extras());
    row.put("_pipeline_writer", setup.sharing() == Setup.Sharing.NONE ? null : write.writer());
    row.put("op", write.kind().merges() ? "upsert" : null);
    row.put(
        "_failed_expectations",
        RULES.stream().filter(rule -> rule.isBrokenBy(item)).map(Rule::name).toList());
    row.values().removeIf(Objects::isNull);
    return row;
  }

  /** Ties go to the greater values, in the order of the columns' names, so the serial is first. */
  static Map<String, Object> columns(Setup setup, String writer, Item item, int extras) {
    Map<String, Object> row = new TreeMap<>();
    row.put("arrival", item.serial());
    row.put("id", item.id());
    row.put("qty", item.qty());
    row.put("region", setup.region(writer, item.id()));
    row.put("seq", item.seq());
    for (int number = 1; number <= extras; number++) {
      row.put("extra" + number, item.serial() * 10 + number);
    }
    return row;
  }

  private static Counts count(List<Item> items) {
    long quarantined = items.stream().filter(item -> breaks(item, "quarantine")).count();
    long dropped =
        items.stream().filter(item -> breaks(item, "drop") && !breaks(item, "quarantine")).count();
    List<ExpectationResult> rules = new ArrayList<>();
    for (Rule rule : RULES) {
      long failed = items.stream().filter(rule::isBrokenBy).count();
      rules.add(new ExpectationResult(rule.name(), rule.action(), items.size() - failed, failed));
    }
    return new Counts(
        items.size(), items.size() - quarantined - dropped, quarantined, dropped, rules);
  }

  private static boolean breaks(Item item, String action) {
    return RULES.stream().anyMatch(rule -> rule.action().equals(action) && rule.isBrokenBy(item));
  }
}
