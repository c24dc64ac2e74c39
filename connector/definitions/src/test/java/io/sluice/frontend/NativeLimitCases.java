package io.sluice.frontend;

import static io.sluice.error.Limit.ALIASES;
import static io.sluice.error.Limit.CHAIN;
import static io.sluice.error.Limit.EXPANSION;
import static io.sluice.error.Limit.EXPRESSION;
import static io.sluice.error.Limit.NESTING;
import static io.sluice.error.Limit.RULES;
import static io.sluice.error.Limit.TEXT;
import static io.sluice.error.Limit.VALUES;
import static io.sluice.frontend.LimitCases.HEAD;
import static io.sluice.frontend.LimitCases.doubling;
import static io.sluice.frontend.LimitCases.lines;
import static io.sluice.frontend.LimitCases.nested;

import io.sluice.error.Limit;
import io.sluice.frontend.LimitCases.Case;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** The limits of native YAML, its expansion and its nodes. */
final class NativeLimitCases {

  private NativeLimitCases() {}

  static List<Case> all() {
    return Stream.of(ofYaml(), ofExpansion(), ofNodes()).flatMap(List::stream).toList();
  }

  private static List<Case> ofYaml() {
    return List.of(
        new Case(
            "bytes",
            Limit.FILE_BYTES,
            size -> yaml((HEAD + ("#" + "x".repeat(998) + "\n").repeat(8_001)).substring(0, size))),
        new Case(
            "values",
            Limit.FILE_VALUES,
            500_000,
            1_900_000,
            size -> yaml(HEAD + "variables: {x: [\n" + " 0,\n".repeat(size - 17) + " 0]}")),
        new Case(
            "aliases",
            ALIASES,
            size -> yaml(HEAD + "variables: {x: &a 0, y: [" + "*a,".repeat(size) + "]}")),
        new Case(
            "aliases that double",
            Limit.FILE_VALUES,
            12,
            60,
            size -> yaml(HEAD + "variables:\n" + doubling(size))),
        new Case(
            "nesting",
            NESTING,
            size -> yaml(HEAD + "variables: {x: " + nested("[", "", "]", size - 2) + "}")),
        new Case(
            "nesting by aliases",
            NESTING,
            90,
            5_000,
            size ->
                yaml(
                    HEAD
                        + "variables:\n  a0: &a0 []\n"
                        + lines(size, "  a%2$d: &a%2$d [*a%1$d]\n"))));
  }

  private static List<Case> ofExpansion() {
    return List.of(
        new Case("includes", Limit.INCLUDES, size -> includes(size, "!use %d.yaml")),
        new Case(
            "includes that double",
            VALUES,
            5,
            17,
            size -> includes(size, "[!extend %d.yaml, !extend %<d.yaml]")),
        new Case(
            "chain of variables",
            EXPANSION,
            140,
            5_000,
            size -> variables(size, "x", "${vars.v%d}")),
        new Case(
            "text that doubles",
            TEXT,
            9,
            60,
            size -> variables(size, "x".repeat(1_000), "${vars.v%d}${vars.v%<d}")),
        new Case(
            "list that doubles",
            VALUES,
            0,
            60,
            size -> variables(size, "x", "['${vars.v%d}', '${vars.v%<d}']")),
        new Case(
            "formula",
            EXPRESSION,
            199,
            50_000,
            size -> variables(0, "${{ " + nested("(", "1", ")", size) + " }}", "")),
        new Case(
            "errors", Limit.ERRORS, 0, 20_000, size -> yaml(HEAD + lines(size, "key%d: 1\n"))));
  }

  private static List<Case> ofNodes() {
    return List.of(
        new Case(
            "nodes",
            Limit.NODES,
            size -> size > Limit.NODES.most() ? nodes("- {}\n".repeat(size)) : manyNodes(size)),
        new Case(
            "views",
            CHAIN,
            size ->
                nodes(
                    lines(size, "- {name: n%d, source: {node_name: n%d}}\n")
                        + "- {name: n%d, source: {table_name: t}}".formatted(size))),
        new Case(
            "rules",
            RULES,
            size ->
                node(
                    "sinks: [{path: t}], expectations: ["
                        + lines(size, "{name: r%d, expr: id > 0},")
                        + "]")),
        new Case(
            "sinks", Limit.SINKS, size -> node("sinks: [" + lines(size, "{path: t%d},") + "]")),
        new Case(
            "keys of a sink",
            Limit.OPTIONS,
            19_990,
            20_001,
            size ->
                node(
                    "sinks: [{path: t, metadata: {properties: {"
                        + lines(size, "k%d: 1,")
                        + "}}}]")),
        new Case(
            "comments", EXPRESSION, size -> step("SELECT 1 " + nested("/* ", "", " */", size))),
        new Case(
            "comments without an end",
            EXPRESSION,
            0,
            100_000,
            size -> step("SELECT 1 " + "/* ".repeat(size))),
        new Case("parentheses", EXPRESSION, size -> step("SELECT " + nested("(", "1", ")", size))),
        new Case(
            "tables", Limit.TABLES, size -> step("SELECT 1 FROM t" + lines(size - 1, ", t%d"))),
        new Case(
            "path",
            Limit.PATH,
            3_800,
            500_000,
            size -> node("sinks: [{path: " + "a/".repeat(size / 2) + "}]")),
        new Case(
            "pattern",
            Limit.PATTERN,
            9,
            60,
            size ->
                nodes(
                    "- {name: a, source: {format: csv, path: '" + "{a/,b/}".repeat(size) + "'}}")));
  }

  private static Map<String, String> yaml(String text) {
    return Map.of("pipeline.yaml", text);
  }

  private static Map<String, String> nodes(String nodes) {
    return yaml("name: p\nnodes:\n" + nodes);
  }

  private static Map<String, String> node(String keys) {
    return nodes("- {name: a, source: {table_name: in}, " + keys + "}");
  }

  private static Map<String, String> step(String sql) {
    return nodes("- {name: a, transformer: {nodes: [{expr: '" + sql + "'}]}}");
  }

  /** Each waits for the next, and they are too many for one file. */
  private static Map<String, String> manyNodes(int count) {
    String all =
        lines(count - 1, "- {name: n%d, source: {table_name: t}, depends_on: [n%d]}\n")
            + "- {name: n%d, source: {table_name: t}}".formatted(count - 1);
    int half = all.indexOf("- {", all.length() / 2);
    return Map.of(
        "pipeline.yaml",
        "name: p\nnodes: [!extend a.yaml, !extend b.yaml]",
        "a.yaml",
        all.substring(0, half),
        "b.yaml",
        all.substring(half));
  }

  private static Map<String, String> variables(int count, String first, String fromPrevious) {
    return nodes(
        "- {name: a, source: {table_name: t}, comment: '${vars.v%d}'}\nvariables:\n  v0: %s\n"
                .formatted(count, first)
            + IntStream.range(0, count)
                .mapToObj(
                    index -> "  v" + (index + 1) + ": " + String.format(fromPrevious, index) + "\n")
                .collect(Collectors.joining()));
  }

  private static Map<String, String> includes(int depth, String ofNext) {
    Map<String, String> files = new HashMap<>(node("tags: !use 1.yaml"));
    IntStream.range(1, depth)
        .forEach(level -> files.put(level + ".yaml", String.format(ofNext, level + 1)));
    files.put(depth + ".yaml", "[x]");
    return files;
  }
}
