package io.sluice.run.edit;

import static org.assertj.core.api.Assertions.assertThat;

import io.sluice.run.NodeOutcome;
import io.sluice.run.Pipeline;
import io.sluice.run.RunResult;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/**
 * Edits a pipeline at random between runs. Each run either stops with nothing changed, or leaves
 * what a fresh build would, apart from the earlier rows of the stateless stream. {@code -Dseed}
 * picks another history, and {@code -Dsteps} its length.
 */
@Tag("slow")
class RandomEditsTest extends EditTest {
  private static final long SEED = Long.getLong("seed", 1);
  private static final int STEPS = Integer.getInteger("steps", Part.values().length);

  /** A place in the definition, with the texts that it may have. */
  private enum Part {
    SPELLING(false, "", "respelt"),
    FILTER(false, "true", "amt > 20", "k <> 'b'"),
    VALUE(false, "amt", "amt * 2", "amt + tax"),
    EXTRA(false, "", ", tax"),
    RULE(
        false,
        "",
        "expect_or_drop.taxed: id % 3 > 0",
        "metadata.properties: {expect_or_drop.taxed: id % 3 > 0}"),
    VIEW(false, "count(*) AS n", "max(id) AS top, min(k) AS k"),
    NAME(true, "distance", "miles"),
    KIND(true, "true", "false"),
    AGGREGATES(
        true,
        "sum(amt) AS a, sum(tax) AS b",
        "sum(tax) AS b, sum(amt) AS a",
        "sum(amt * 100) AS a, sum(tax) AS b"),
    GROUP(true, "k", "upper(k)"),
    COUNTED(true, "true", "amt > 20"),
    KEY(true, "k", "tax"),
    SEQUENCE(true, "id", "amt");

    final boolean stops;
    final List<String> texts;

    Part(boolean stops, String... texts) {
      this.stops = stops;
      this.texts = List.of(texts);
    }
  }

  private final Random random = new Random(SEED);
  private final Map<Part, String> parts = new EnumMap<>(Part.class);
  private int lastId;

  @Test
  void runStopsOrLeavesWhatAFreshBuildWould() {
    Stream.of(Part.values()).forEach(part -> parts.put(part, part.texts.get(0)));
    sellMore();
    succeed(pipeline(), options);
    List<Part> order = new ArrayList<>();
    for (int step = 0; step < STEPS; step++) {
      if (order.isEmpty()) {
        order.addAll(List.of(Part.values()));
      }
      editAndRun(order.remove(random.nextInt(order.size())));
    }
    succeed(pipeline(), options.fullRefresh().select("rows"));
    List<List<String>> kept =
        Stream.of("rows", "sums", "latest", "view").map(name -> rows(name, "*")).toList();
    succeed(pipeline(), options.fullRefresh());
    assertThat(Stream.of("rows", "sums", "latest").map(name -> rows(name, "*")))
        .isEqualTo(kept.subList(0, 3));
  }

  private void editAndRun(Part part) {
    String before = parts.get(part);
    List<String> others = part.texts.stream().filter(text -> !text.equals(before)).toList();
    parts.put(part, others.get(random.nextInt(others.size())));
    String edit = "seed %d: %s from '%s' to '%s'".formatted(SEED, part, before, parts.get(part));
    int oldIds = lastId;
    String columns = "id, k, " + (part == Part.NAME ? before : parts.get(Part.NAME));
    List<String> oldRows = rows("rows", columns);
    sellMore();
    boolean isBatch = parts.get(Part.KIND).equals("false");
    if (part.stops && !(part == Part.NAME && isBatch)) {
      NodeOutcome.Failed stop = stopOf(pipeline(), options);
      assertThat(stop.error())
          .as(edit)
          .hasMessageContaining("--refresh full --select " + stop.node());
      if (random.nextBoolean()) {
        parts.put(part, before);
      } else {
        succeed(pipeline(), options.fullRefresh().select(stop.node()));
        oldIds = stop.node().equals("rows") ? 0 : oldIds;
      }
    }
    RunResult result = pipeline().run(options);
    assertThat(result.succeeded()).as("%s: %s", edit, result).isTrue();
    boolean isRebuilt = oldIds == 0 || parts.get(Part.KIND).equals("false");
    checkTables(edit, isRebuilt ? 0 : oldIds, isRebuilt ? List.of() : oldRows);
  }

  /** The judge is Spark's own batch query over the whole source. */
  private void checkTables(String edit, int oldIds, List<String> oldRows) {
    String sales = "delta.`%s/sales`".formatted(project.folder());
    String rule = parts.get(Part.RULE).isEmpty() ? "true" : "id % 3 > 0";
    List<String> expected = new ArrayList<>(oldRows);
    expected.addAll(
        query(
            "SELECT id, k, %s FROM %s WHERE %s AND %s AND id > %d"
                .formatted(parts.get(Part.VALUE), sales, parts.get(Part.FILTER), rule, oldIds)));
    assertThat(rows("rows", "id, k, " + parts.get(Part.NAME)))
        .as(edit)
        .containsExactlyInAnyOrderElementsOf(expected);
    assertThat(rows("sums", "g, a, b"))
        .as(edit)
        .isEqualTo(query("SELECT g, a, b FROM (%s)".formatted(sums(sales))));
    assertThat(rows("latest", "id"))
        .as(edit)
        .isEqualTo(
            query(
                "SELECT max_by(id, %s) FROM %s GROUP BY %s"
                    .formatted(parts.get(Part.SEQUENCE), sales, parts.get(Part.KEY))));
    assertThat(rows("view", "*"))
        .as(edit)
        .isEqualTo(
            query(
                "SELECT %s FROM delta.`%s`"
                    .formatted(parts.get(Part.VIEW), project.table("rows"))));
  }

  private List<String> query(String sql) {
    return session.sql(sql).collectAsList().stream()
        .map(row -> row.mkString("|"))
        .sorted()
        .toList();
  }

  private String sums(String source) {
    return "SELECT %s AS g, %s FROM %s WHERE %s GROUP BY 1"
        .formatted(
            parts.get(Part.GROUP), parts.get(Part.AGGREGATES), source, parts.get(Part.COUNTED));
  }

  private Pipeline pipeline() {
    String rows =
        "SELECT id, k, %s AS %s%s FROM {df} WHERE %s"
            .formatted(
                parts.get(Part.VALUE),
                parts.get(Part.NAME),
                parts.get(Part.EXTRA),
                parts.get(Part.FILTER));
    return edit(
        """
        - name: rows
          source: {path: sales, format: delta, as_stream: %s}
          transformer: {nodes: [{expr: "%s"}]}
          sinks: [{table_name: rows, %s}]
        - {name: sums, source: $sales, transformer: {nodes: [{expr: "%s"}]}, sinks: [{table_name: sums, mode: complete}]}
        - {name: latest, source: $sales, sinks: [{table_name: latest, merge_cdc_options: {primary_keys: [%s], order_by: %s}}]}
        - {name: view, source: {sql: "%s"}, sinks: [{table_name: view}]}
        """
            .formatted(
                parts.get(Part.KIND),
                spelt(rows),
                parts.get(Part.RULE),
                spelt(sums("{df}")),
                parts.get(Part.KEY),
                parts.get(Part.SEQUENCE),
                spelt("SELECT %s FROM `rows`".formatted(parts.get(Part.VIEW)))));
  }

  private String spelt(String sql) {
    return parts.get(Part.SPELLING).isEmpty()
        ? sql
        : "/* v2 */ " + sql.toLowerCase(Locale.ROOT).replace(" ", "  ").replace("amt", "AMT");
  }

  /** Each sale has an amount of its own, so that no two tie in a merge. */
  private void sellMore() {
    List<String> values = new ArrayList<>();
    for (int index = 0; index < 4; index++) {
      lastId++;
      values.add(
          "(%d, '%s', %d, %d)"
              .formatted(
                  lastId, "aAb".charAt(random.nextInt(3)), lastId * 37 % 1009, random.nextInt(3)));
    }
    sell(String.join(", ", values));
  }
}
