package io.sluice.frontend;

import static io.sluice.error.Limit.CHAIN;
import static io.sluice.error.Limit.EXPANSION;
import static io.sluice.error.Limit.EXPRESSION;
import static io.sluice.error.Limit.NESTING;
import static io.sluice.error.Limit.RULES;
import static io.sluice.error.Limit.TEXT;
import static io.sluice.error.Limit.VALUES;
import static io.sluice.frontend.LimitCases.HEAD;
import static io.sluice.frontend.LimitCases.OPTIONS;
import static io.sluice.frontend.LimitCases.doubling;
import static io.sluice.frontend.LimitCases.lines;
import static io.sluice.frontend.LimitCases.nested;

import io.sluice.error.Limit;
import io.sluice.frontend.LimitCases.Case;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.commons.lang3.StringUtils;

/** The limits of Plumber's projects, DLT's SQL, fixtures and options. */
final class FormatLimitCases {
  private static final String VIEW =
      "- {name: a%d, type: load, target: v_%<d, source: {type: sql, sql: \"%s\"}}\n";

  private FormatLimitCases() {}

  static List<Case> all() {
    return Stream.of(ofPlumber(), ofPlumberActions(), ofSql(), ofFixtures(), ofOptions())
        .flatMap(List::stream)
        .toList();
  }

  private static List<Case> ofPlumber() {
    return List.of(
        new Case(
            "tokens that double",
            TEXT,
            9,
            60,
            size ->
                plumber(
                    VIEW.formatted(0, "SELECT '{t" + size + "}'"),
                    "substitutions/dev.yaml",
                    "dev:\n  t0: "
                        + "x".repeat(1_000)
                        + "\n"
                        + lines(size, "  t%2$d: '{t%1$d}{t%1$d}'\n"))),
        new Case(
            "chain of tokens",
            EXPANSION,
            140,
            5_000,
            size ->
                plumber(
                    VIEW.formatted(0, "SELECT '{t" + size + "}'"),
                    "substitutions/dev.yaml",
                    "dev:\n  t0: x\n" + lines(size, "  t%2$d: '{t%1$d}'\n"))),
        new Case(
            "variables that double",
            TEXT,
            9,
            60,
            size ->
                plumber(
                    VIEW.formatted(0, "SELECT '%{t" + size + "}'")
                        + "variables:\n  t0: x\n"
                        + lines(size, "  t%2$d: '%%{t%1$d}%%{t%1$d}'\n"),
                    "other.txt",
                    "")),
        new Case(
            "chain of presets",
            EXPANSION,
            140,
            5_000,
            size ->
                plumber(
                    VIEW.formatted(0, "SELECT 1") + "presets: [p0]",
                    "presets/all.yaml",
                    lines(size, "{name: p%d, extends: p%d}\n---\n") + "name: p" + size)));
  }

  private static List<Case> ofPlumberActions() {
    return List.of(
        new Case(
            "uses of a template",
            Limit.NODES,
            3,
            5_000,
            size ->
                plumber(
                    VIEW.formatted(0, "SELECT 1")
                        + lines(size, "---\n{pipeline: p%d, flowgroup: f, use_template: t}\n"),
                    "templates/t.yaml",
                    "actions:\n"
                        + lines(
                            1_000,
                            "- {name: a%d, type: load, target: v_%<d, source: SELECT 1}\n"))),
        new Case(
            "loops",
            Limit.TEMPLATE_STEPS,
            2,
            9_000,
            size ->
                jinja(
                    nested("{% for i in range(" + size + ") %}", "", "{% endfor %}", 3)
                        + "{{ 1 }}")),
        new Case(
            "nested Jinja",
            EXPRESSION,
            100,
            50_000,
            size -> jinja("{{ " + nested("(", "1", ")", size) + " }}")),
        new Case(
            "Plumber's views",
            CHAIN,
            size ->
                plumber(
                    IntStream.range(0, size)
                            .mapToObj(
                                index -> VIEW.formatted(index, "SELECT * FROM v_" + (index + 1)))
                            .collect(Collectors.joining())
                        + VIEW.formatted(size, "SELECT 1"),
                    "other.txt",
                    "")));
  }

  private static List<Case> ofSql() {
    String view = "CREATE MATERIALIZED VIEW m ";
    return List.of(
        new Case(
            "tokens",
            Limit.FILE_VALUES,
            400_000,
            7_000_000,
            size -> sql(view + "AS SELECT 1" + "+1".repeat(size / 2))),
        new Case(
            "statement",
            TEXT,
            size -> sql(StringUtils.rightPad(view + "AS SELECT", size - 1) + "1")),
        new Case(
            "settings that double",
            TEXT,
            9,
            60,
            size ->
                sql(
                    "SET a = "
                        + "x".repeat(1_000)
                        + ";"
                        + "SET a = ${a}${a};".repeat(size)
                        + view
                        + "AS SELECT 1")),
        new Case(
            "DLT's comments",
            EXPRESSION,
            size -> sql(nested("/* ", "", " */", size) + view + "AS SELECT 1")),
        new Case(
            "calls",
            EXPRESSION,
            size ->
                sql(
                    view
                        + "AS SELECT * FROM read_files("
                        + nested("concat(", "'a.csv'", ")", size - 1)
                        + ")")),
        new Case(
            "joins",
            Limit.TABLES,
            size ->
                sql(
                    "USE s;"
                        + view
                        + "AS SELECT 1"
                        + lines(20_000, ", s.t1.c%d")
                        + " FROM u"
                        + lines(size - 1, ", t%d"))),
        new Case(
            "constraints",
            RULES,
            size ->
                sql(view + "(" + lines(size, "CONSTRAINT r%d EXPECT (id > 0) ") + ") AS SELECT 1")),
        new Case(
            "DLT's views",
            CHAIN,
            100,
            3_000,
            size ->
                sql(
                    lines(size, "CREATE TEMP VIEW v%d AS TABLE v%d;\n")
                        + "CREATE TEMP VIEW v%d AS SELECT 1".formatted(size))));
  }

  private static List<Case> ofFixtures() {
    String fixture = "fixtures:\n- {name: f, node: a, expect: {dropped: 0}, given: {t: %s}}";
    return List.of(
        new Case(
            "a fixture's aliases",
            Limit.FILE_VALUES,
            5,
            60,
            size ->
                Map.of(
                    "pipeline.yaml",
                    HEAD,
                    "tests/a.yaml",
                    "fixtures:\n"
                        + "- name: f\n"
                        + "  node: a\n"
                        + "  expect: {dropped: 0}\n"
                        + "  given:\n"
                        + "   t:\n"
                        + "    -\n"
                        + doubling(size).replace("  a", "      a"))),
        new Case(
            "a fixture's cells",
            VALUES,
            1_000,
            700_000,
            size ->
                Map.of(
                    "pipeline.yaml",
                    HEAD,
                    "tests/a.yaml",
                    fixture.formatted("a.csv"),
                    "tests/a.csv",
                    "a,b,c,d,e,f,g,h,i,j\n" + ",,,,,,,,,\n".repeat(size))));
  }

  private static List<Case> ofOptions() {
    return List.of(
        new Case("rules of a write", RULES, size -> options(lines(size, "expect.r%d=id > 0\n"))),
        new Case(
            "sinks of a write",
            Limit.SINKS,
            size ->
                options(
                    "sinks=[{\"path\": \"/u\"}" + lines(size - 2, ", {\"path\": \"/u%d\"}") + "]")),
        new Case(
            "options",
            Limit.OPTIONS,
            size -> options(lines(size - 1, "metadata.properties.k%d=1\n"))),
        new Case(
            "an option's value", TEXT, size -> options("metadata.comment=" + "x".repeat(size))),
        new Case(
            "an option's JSON",
            NESTING,
            size ->
                options(
                    "sinks=[{\"path\": \"/u\", \"metadata.comment\": "
                        + nested("[", "", "]", size - 2)
                        + "}]")),
        new Case(
            "a rule's comments",
            EXPRESSION,
            size -> options("expect.r=true " + nested("/* ", "", " */", size))),
        new Case(
            "a rule's parentheses",
            EXPRESSION,
            size -> options("expect.r=" + nested("(", "true", ")", size))),
        new Case(
            "a rule's Python",
            EXPRESSION,
            190,
            50_000,
            size ->
                options(
                    "expectations=[{\"name\": \"r\", \"expr\": \""
                        + "~".repeat(size)
                        + "col('a')\"}]")),
        new Case(
            "a list of columns",
            Limit.COLUMNS,
            size -> options("merge_cdc_options.primary_keys=" + lines(size, "c%d,"))));
  }

  private static Map<String, String> plumber(String actions, String file, String text) {
    return Map.of(
        "lhp.yaml",
        "name: p",
        "pipelines/a.yaml",
        "pipeline: p\nflowgroup: a\nactions:\n" + actions,
        file,
        text);
  }

  private static Map<String, String> jinja(String template) {
    return plumber(
        "use_template: t",
        "templates/t.yaml",
        "actions:\n" + VIEW.formatted(0, "SELECT " + template));
  }

  private static Map<String, String> sql(String text) {
    return Map.of("a.sql", text);
  }

  private static Map<String, String> options(String lines) {
    return Map.of(OPTIONS, "path=/t\n" + lines);
  }
}
