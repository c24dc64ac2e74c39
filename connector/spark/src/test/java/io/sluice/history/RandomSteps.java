package io.sluice.history;

import io.sluice.history.Step.Item;
import io.sluice.history.Step.Kind;
import io.sluice.history.Step.Transaction;
import io.sluice.history.Step.Write;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.function.Supplier;

/** Deals steps from a shuffled deck, so that even a short history has every kind. */
final class RandomSteps {
  private static final int RECENT_KEYS = 8;
  private static final List<String> SWITCHES =
      List.of("enableChangeDataFeed", "enableDeletionVectors");
  private static final List<String> PROPERTIES =
      List.of(
          "'delta.checkpointInterval' = '3'",
          "'delta.checkpointPolicy' = 'v2'",
          "'delta.columnMapping.mode' = 'name'",
          "'delta.dataSkippingNumIndexedCols' = '0'",
          "'delta.enableInCommitTimestamps' = 'true'",
          "'delta.enableRowTracking' = 'true'",
          "'delta.autoOptimize.optimizeWrite' = 'true'");

  private final Random random;
  private final Setup setup;
  private final TableModel model;
  private final List<Supplier<Step>> deck = new ArrayList<>();
  private final Map<String, Integer> nextKeys = new HashMap<>();
  private final List<Write> earlier = new ArrayList<>();
  private final Set<String> switchedOn = new HashSet<>();
  private int serial;
  private boolean allowsKernel = true;

  RandomSteps(long seed, Setup setup, TableModel model) {
    // The first numbers of neighbouring seeds are alike.
    this.random = new Random(new Random(seed).nextLong());
    this.setup = setup;
    this.model = model;
  }

  Step next() {
    // Each writer starts with rows that the others could harm.
    if (earlier.size() < setup.writers().size() || !model.exists()) {
      String writer = setup.writers().get(earlier.size() % setup.writers().size());
      return write(random.nextInt(3) == 0 ? Kind.MERGE : Kind.APPEND, writer, fresh());
    }
    if (deck.isEmpty()) {
      shuffle();
    }
    return deck.remove(0).get();
  }

  private void shuffle() {
    List<Kind> kinds = new ArrayList<>(List.of(Kind.values()));
    kinds.addAll(List.of(Kind.APPEND, Kind.MERGE, Kind.MERGE, Kind.MERGE));
    kinds.forEach(kind -> deck.add(() -> write(kind, oneOf(setup.writers()), fresh())));
    deck.addAll(Collections.nCopies(4, this::repeat));
    deck.addAll(Collections.nCopies(2, () -> new Step.Upkeep("OPTIMIZE $t", false, false)));
    deck.add(() -> new Step.Upkeep("OPTIMIZE $t", true, false));
    deck.add(this::vacuum);
    deck.add(() -> new Step.Restore(random.nextInt(1000)));
    deck.add(Step.Clone::new);
    deck.add(this::together);
    deck.add(() -> new Step.Delete(random.nextInt(4)));
    deck.add(() -> new Step.AddColumn(model.extras() + 1));
    deck.add(this::toggleConstraint);
    SWITCHES.forEach(property -> deck.add(() -> toggle(property)));
    deck.add(this::addFeature);
    Collections.shuffle(deck, random);
  }

  /** False once the table has a property for which every commit is delta-spark's. */
  boolean allowsKernel() {
    return allowsKernel;
  }

  Write smallAppend() {
    return validAppend(oneOf(setup.writers()));
  }

  /** No rule rejects its row, so plain Delta may write it too. */
  private Write validAppend(String writer) {
    int id = nextKeys.merge(writer, 1, Integer::sum) - 1;
    return new Write(
        Kind.APPEND, writer, Optional.empty(), 0, List.of(new Item(id, 0, serial++, 2, false)));
  }

  /**
   * Writers' rows are their own, and appends have new keys. The first writer gets the rows of plain
   * Delta, so it removes none.
   */
  private Step together() {
    String first = setup.writers().get(0);
    List<Write> writes = new ArrayList<>(List.of(write(Kind.MERGE, first, Optional.empty())));
    for (String writer : setup.writers().subList(1, setup.writers().size())) {
      writes.add(write(oneOf(List.of(Kind.values())), writer, fresh()));
    }
    writes.add(write(Kind.APPEND, first, Optional.empty()));
    return new Step.Together(writes, validAppend(first));
  }

  private Step vacuum() {
    return random.nextInt(3) == 0
        ? new Step.Upkeep("VACUUM $t RETAIN 0 HOURS", false, true)
        : new Step.VacuumAgedFiles();
  }

  private Step addFeature() {
    String property = oneOf(PROPERTIES);
    boolean onQuarantine = random.nextInt(3) == 0;
    allowsKernel &= onQuarantine || !property.matches(".*(checkpointPolicy|optimizeWrite).*");
    return new Step.Upkeep(setting(property), onQuarantine, !onQuarantine);
  }

  /** No row has the new constraint's quantity yet. */
  private Step toggleConstraint() {
    return new Step.Constrain(
        model.forbidden().isPresent() ? Optional.empty() : Optional.of(100 + serial++));
  }

  private Step toggle(String property) {
    boolean on = !switchedOn.remove(property) && switchedOn.add(property);
    return new Step.Upkeep(setting("'delta.%s' = '%s'".formatted(property, on)), false, false);
  }

  private static String setting(String property) {
    return "ALTER TABLE $t SET TBLPROPERTIES (%s)".formatted(property);
  }

  private Optional<Transaction> fresh() {
    return Optional.of(new Transaction(oneOf(List.of("a", "b")), earlier.size()))
        .filter(id -> random.nextInt(4) > 0);
  }

  /**
   * A recent transaction id, or an older one, with new rows. The model knows if it is a replay: a
   * refresh may have forgotten it, or it may have been another writer's.
   */
  private Step repeat() {
    Write old = oneOf(earlier.subList(Math.max(0, earlier.size() - 6), earlier.size()));
    int staleness = random.nextInt(3) == 0 ? 1 : 0;
    return write(
        random.nextBoolean() ? old.kind() : oneOf(List.of(Kind.values())),
        random.nextInt(5) == 0 ? oneOf(setup.writers()) : old.writer(),
        old.transaction()
            .map(id -> new Transaction(id.application(), Math.max(0, id.version() - staleness))));
  }

  private Write write(Kind kind, String writer, Optional<Transaction> transaction) {
    int next = nextKeys.getOrDefault(writer, 0);
    int size = kind == Kind.RESET || random.nextInt(12) == 0 ? 0 : 4 + random.nextInt(8);
    int recent = Math.max(0, next - RECENT_KEYS);
    List<Item> items = new ArrayList<>();
    for (int index = 0; index < size; index++) {
      // Appended rows get new keys, because a merge refuses a key that has two rows.
      items.add(
          switch (kind) {
            case MERGE, FULL_MERGE -> event(writer, recent + random.nextInt(RECENT_KEYS + 1));
            case REPLACE_WHERE -> item(next + next % 2 + 2 * index, false);
            default -> item((kind.clears() ? recent : next) + index, false);
          });
    }
    items.forEach(item -> nextKeys.merge(writer, item.id() + 1, Math::max));
    int extras =
        kind == Kind.RESET ? 0 : random.nextInt(model.extras() + (random.nextInt(5) == 0 ? 2 : 1));
    Write write = new Write(kind, writer, transaction, extras, items);
    earlier.add(write);
    return write;
  }

  /** One in four was sent before. */
  private Item event(String writer, int id) {
    List<Item> sent =
        earlier.stream()
            .filter(write -> write.kind().merges() && write.writer().equals(writer))
            .flatMap(write -> write.items().stream())
            .filter(item -> item.id() == id && (item.qty() == null || item.qty() < 10))
            .toList();
    return !sent.isEmpty() && random.nextInt(4) == 0
        ? oneOf(sent)
        : item(id, random.nextInt(4) == 0);
  }

  private Item item(int id, boolean deletes) {
    int luck = random.nextInt(150);
    Integer qty = luck < 10 ? null : (Integer) (random.nextInt(10) - 1);
    if (luck == 0) {
      qty = TableModel.FATAL_QUANTITY;
    } else if (luck < 4 && model.forbidden().isPresent()) {
      qty = model.forbidden().get();
    }
    return new Item(id, random.nextInt(6), serial++, qty, deletes);
  }

  private <T> T oneOf(List<T> choices) {
    return choices.get(random.nextInt(choices.size()));
  }
}
