package io.sluice.merge;

import static io.sluice.merge.Merges.merge;
import static io.sluice.testing.TestSpark.session;
import static org.assertj.core.api.Assertions.assertThat;

import io.sluice.merge.MergeModel.Change;
import io.sluice.testing.TableTest;
import io.sluice.testing.TestWrite;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.types.StructType;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Random events, shuffled, split and replayed, against {@link MergeModel}. Takes -Dseed=N. */
@Tag("slow")
class MergePropertyTest extends TableTest {
  private static final long SEED = Long.getLong("seed", 20_260_105);
  private static final int KEYS = 400;
  private static final StructType SCHEMA =
      StructType.fromDDL(
          "k1 INT, k2 INT, a INT, b INT, box STRUCT<x: INT, y: INT>, s1 INT, s2 INT, op STRING");

  private Random random;

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          1 | stores
          1 | compound nullKeys truncates includes
          1 | ignoresNulls stores compound
          1 | ignoresNulls truncates
          1 | ignoresNulls nullsOnly stores
          2 | ignoresNulls nullsExcept
          2 | includes
          2 | stores compound nullKeys trackOnly renames
          2 | ignoresNulls trackExcept stores
          """)
  void theTableDependsOnlyOnTheSetOfEvents(int type, String described) {
    random = new Random(SEED + described.hashCode());
    Set<String> traits = Set.of(described.split(" "));
    List<Change> changes = changes(traits);
    List<Integer> tracked =
        traits.contains("trackOnly")
            ? List.of(0)
            : traits.contains("trackExcept") ? List.of(0, 2) : List.of(0, 1, 2);
    MergeModel model =
        new MergeModel(
            type == 2,
            traits.contains("ignoresNulls"),
            traits.contains("stores"),
            tracked,
            traits.contains("nullsOnly") || traits.contains("nullsExcept")
                ? List.of(1)
                : List.of());
    TestWrite write = write(type, traits);

    List<Change> sent = new ArrayList<>();
    for (int batch = 0; batch < 3; batch++) {
      List<Change> some =
          new ArrayList<>(
              changes.subList(batch * changes.size() / 3, (batch + 1) * changes.size() / 3));
      sent.addAll(some);
      random.ints(100, 0, sent.size()).forEach(replayed -> some.add(sent.get(replayed)));
      write.append(frame(some));
    }
    long commits = table.commits();
    write.append(frame(changes));

    assertThat(rows(type, traits))
        .as("seed %d", SEED)
        .hasSizeGreaterThan(KEYS / 4)
        .containsExactlyInAnyOrderElementsOf(model.rows(changes));
    assertThat(table.commits()).as("commits after a whole replay").isEqualTo(commits);
  }

  @ParameterizedTest
  @CsvSource({"1, true", "1, false", "2, true", "2, false"})
  void flowsMayDifferInIgnoringNullsWhicheverComesFirst(int type, boolean firstIgnores) {
    random = new Random(SEED + type);
    Set<String> traits = Set.of(firstIgnores ? "stores" : "includes");
    List<Change> changes = changes(traits);
    List<Change> sent = new ArrayList<>();
    for (int batch = 0; batch < 4; batch++) {
      boolean isOther = batch % 2 == 1;
      List<Change> some =
          changes.subList(batch * changes.size() / 4, (batch + 1) * changes.size() / 4).stream()
              .map(
                  change ->
                      isOther && change.op().equals("U")
                          ? new Change(change.key(), change.sequence(), "O", change.values())
                          : change)
              .toList();
      sent.addAll(some);
      merge(write(type, traits), "ignore_null_updates", "" + (firstIgnores != isOther))
          .append(frame(some));
    }
    long commits = table.commits();
    merge(write(type, traits), "ignore_null_updates", "" + !firstIgnores)
        .append(frame(sent.stream().filter(change -> change.op().equals("O")).toList()));

    assertThat(rows(type, traits))
        .as("seed %d", SEED)
        .containsExactlyInAnyOrderElementsOf(
            new MergeModel(type == 2, firstIgnores, traits.contains("stores"), List.of(0, 1, 2))
                .rows(sent));
    assertThat(table.commits()).as("commits after a replay").isEqualTo(commits);
  }

  /** Snapshots, and writes without a sequence, are events whose sequence is their turn. */
  @ParameterizedTest
  @CsvSource({"1, true, false", "2, true, false", "1, false, true"})
  void writesInTurnAreEventsInSequence(int type, boolean snapshots, boolean ignoresNulls) {
    random = new Random(SEED + type);
    TestWrite write =
        merge(
            table.write(),
            "primary_keys",
            "k1, k2",
            "scd_type",
            "" + type,
            "exclude_columns",
            "s1, s2, op",
            "ignore_null_updates",
            "" + ignoresNulls);
    List<Change> all = new ArrayList<>();
    for (int turn = 0; turn < 3; turn++) {
      List<Change> batch = new ArrayList<>();
      for (int key = 0; key < KEYS; key++) {
        batch.add(
            new Change(
                List.of(key / 2, key % 2),
                List.of(turn, 0),
                random.nextInt(4) == 0 ? "D" : "U",
                payload()));
      }
      all.addAll(batch);
      batch.removeIf(change -> snapshots && change.op().equals("D"));
      (snapshots
              ? merge(write, "from_snapshot", "true", "snapshot_version", "" + turn)
              : merge(write, "delete_where", "op = 'D'"))
          .append(frame(batch));
    }

    assertThat(rows(type, Set.of()))
        .as("seed %d", SEED)
        .containsExactlyInAnyOrderElementsOf(
            new MergeModel(type == 2, ignoresNulls, false, List.of(0, 1, 2)).rows(all));
  }

  private TestWrite write(int type, Set<String> traits) {
    TestWrite write =
        merge(
            table.write(),
            "primary_keys",
            "k1, k2",
            "scd_type",
            "" + type,
            "delete_where",
            "op = 'D'",
            "order_by",
            traits.contains("compound") ? "s1, s2" : "s1",
            "ignore_null_updates",
            "" + traits.contains("ignoresNulls"),
            "null_equals_null",
            "" + traits.contains("nullKeys"));
    write =
        traits.contains("includes")
            ? merge(write, "include_columns", "a, b, box")
            : merge(
                write,
                "exclude_columns",
                traits.contains("stores")
                    ? (traits.contains("compound") ? "op" : "op, s2")
                    : "op, s1, s2");
    Map<String, String[]> further =
        Map.of(
            "truncates", new String[] {"truncate_where", "op = 'T'"},
            "nullsOnly", new String[] {"ignore_null_updates_columns", "A, box"},
            "nullsExcept", new String[] {"ignore_null_updates_except_columns", "b"},
            "trackOnly", new String[] {"track_history_columns", "a"},
            "trackExcept", new String[] {"track_history_except_columns", "b"},
            "renames",
                new String[] {"start_at_column_name", "since", "end_at_column_name", "until"});
    for (String trait : traits) {
      write = merge(write, further.getOrDefault(trait, new String[0]));
    }
    return write;
  }

  /** Few values and sequences, so that ties and collapsed events are common. */
  private List<Change> changes(Set<String> traits) {
    List<Change> changes = new ArrayList<>();
    for (int event = 0; event < KEYS * 7; event++) {
      int key = random.nextInt(KEYS);
      boolean isNull = traits.contains("nullKeys") && key % 2 == 0;
      changes.add(
          new Change(
              Arrays.asList(key / 2, isNull ? null : (Object) (key % 2)),
              List.of(random.nextInt(10), traits.contains("compound") ? random.nextInt(2) : 0),
              random.nextInt(6) == 0 ? "D" : "U",
              payload()));
    }
    if (traits.contains("truncates")) {
      random
          .ints(3, 0, 6)
          .forEach(
              at ->
                  changes.add(
                      new Change(Arrays.asList(null, null), List.of(at, 0), "T", payload())));
    }
    Collections.shuffle(changes, random);
    return changes;
  }

  private List<Object> payload() {
    return Arrays.asList(
        value(),
        random.nextInt(3) == 0 ? value() : null,
        random.nextInt(4) == 0 ? Arrays.asList(value(), value()) : null);
  }

  private Object value() {
    return random.nextInt(4) == 0 ? null : (Object) random.nextInt(2);
  }

  private static Dataset<Row> frame(List<Change> changes) {
    return session()
        .createDataFrame(
            changes.stream()
                .map(
                    change ->
                        RowFactory.create(
                            change.key().get(0),
                            change.key().get(1),
                            change.values().get(0),
                            change.values().get(1),
                            change.values().get(2) instanceof List<?> box
                                ? RowFactory.create(box.toArray())
                                : null,
                            change.sequence().get(0),
                            change.sequence().get(1),
                            change.op()))
                .toList(),
            SCHEMA);
  }

  private List<Object> rows(int type, Set<String> traits) {
    boolean isCompound = traits.contains("compound");
    Function<String, String> bound =
        name ->
            type == 1
                ? "NULL"
                : isCompound
                    ? name
                    : "IF(%1$s IS NULL, NULL, struct(INT(%1$s), 0))".formatted(name);
    return table
        .read()
        .selectExpr(
            "struct(k1, k2)",
            "struct(a, b, box)",
            traits.contains("stores") ? (isCompound ? "struct(s1, s2)" : "struct(s1, 0)") : "NULL",
            bound.apply(traits.contains("renames") ? "since" : "__start_at"),
            bound.apply(traits.contains("renames") ? "until" : "__end_at"))
        .collectAsList()
        .stream()
        .map(MergePropertyTest::plain)
        .toList();
  }

  private static Object plain(Object value) {
    return value instanceof Row row
        ? IntStream.range(0, row.size()).mapToObj(index -> plain(row.get(index))).toList()
        : value;
  }
}
