package io.sluice.report;

import io.sluice.report.NodeRecord.Rule;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;

/** Each rule with its counts in the run, and a chart of its pass rate in the runs up to it. */
record RuleSection(ReportModel model, Html html) {
  /** The lower ends that an axis may have. Most rates lie close to 1. */
  private static final List<Double> FLOORS = List.of(0.999, 0.99, 0.95, 0.9, 0.75, 0.5, 0.0);

  private static final double LEFT = 44;
  private static final double RIGHT = 292;
  private static final double TOP = 8;
  private static final double BOTTOM = 42;

  /** The rule is its latest form, which an earlier run has if this one did not reach the node. */
  private record Entry(String node, Rule rule, Optional<Rule> now) {
    double rank() {
      return now.map(own -> own.failedNode() ? -1 : own.passRate().orElse(2)).orElse(2.0);
    }
  }

  /** The rule in one run. */
  private record Mark(int age, Rule rule, String text) {}

  private List<Entry> entries() {
    List<Entry> entries = new ArrayList<>();
    for (NodeRecord node : model.nodes()) {
      int age = model.lastDefined(node.name()).orElse(0);
      model.node(node.name(), age).stream()
          .flatMap(latest -> latest.rules().stream())
          .forEach(rule -> entries.add(new Entry(node.name(), rule, find(node.name(), rule, 0))));
    }
    entries.sort(Comparator.comparingDouble(Entry::rank));
    return entries;
  }

  boolean isEmpty() {
    return entries().isEmpty();
  }

  void write() {
    html.section(
        "rules",
        "Rules",
        "The lowest pass rate comes first. Each chart has its own scale, and ends with this run.");
    html.table(
        "Rules",
        "Rule",
        "Node",
        "Action",
        "#Passed",
        "#Failed",
        "#Pass rate",
        "Over " + Figures.plural(model.runs().size(), "run"));
    for (Entry entry : entries()) {
      Rule rule = entry.rule();
      html.open("tr", "data-name", entry.node() + " " + rule.name());
      html.open("th", "scope", "row")
          .element("span", rule.name(), "class", "name")
          .element("code", rule.sql())
          .close();
      model.link(html.open("td"), entry.node()).close().element("td", rule.action());
      html.numbers(entry.now().map(Figures::counts).orElse(List.of("-", "-", "-")));
      html.open("td");
      chart(marksOf(entry));
      html.close().close();
    }
    html.closeTable().close();
  }

  private Optional<Rule> find(String node, Rule rule, int age) {
    return model.node(node, age).stream()
        .flatMap(own -> own.rules().stream())
        .filter(other -> other.name().equals(rule.name()) && other.dataset().equals(rule.dataset()))
        .findFirst();
  }

  /** Oldest first. A run in which the rule saw no row has none. */
  private List<Mark> marksOf(Entry entry) {
    List<Mark> marks = new ArrayList<>();
    for (int age = model.runs().size() - 1; age >= 0; age--) {
      Optional<Rule> rule =
          find(entry.node(), entry.rule(), age)
              .filter(own -> own.failedNode() || own.passRate().isPresent());
      if (rule.isPresent()) {
        RunRecord run = model.runs().get(age);
        String rate = Figures.passRate(rule.get());
        String text = "%s (%s): %s".formatted(Figures.time(run.start()), run.shortId(), rate);
        marks.add(new Mark(age, rule.get(), text));
      }
    }
    return marks;
  }

  private void chart(List<Mark> marks) {
    if (marks.isEmpty()) {
      html.element("span", "no rows", "class", "muted");
      return;
    }
    List<Mark> rated = marks.stream().filter(mark -> !mark.rule().failedNode()).toList();
    double lowest =
        rated.stream().mapToDouble(mark -> mark.rule().passRate().orElseThrow()).min().orElse(0);
    double floor =
        FLOORS.stream().filter(candidate -> candidate <= lowest).findFirst().orElseThrow();
    html.open("svg")
        .with("class", "chart")
        .with("width", 300)
        .with("height", 50)
        .with("role", "img")
        .with(
            "aria-label",
            marks.stream()
                .map(mark -> Figures.passRate(mark.rule()))
                .collect(Collectors.joining(", ", "Pass rates, oldest first: ", "")));
    axis("100%", TOP);
    axis(Html.rounded(floor * 100) + "%", BOTTOM);
    html.empty("polyline")
        .with(
            "points",
            rated.stream()
                .map(mark -> Html.rounded(xOf(mark)) + "," + Html.rounded(yOf(mark, floor)))
                .collect(Collectors.joining(" ")));
    for (Mark mark : marks) {
      if (mark.rule().failedNode()) {
        html.open("path")
            .with(
                "d",
                "M%s %sl8 8m0-8l-8 8"
                    .formatted(Html.rounded(xOf(mark) - 4), Html.rounded(BOTTOM - 4)));
      } else {
        html.open(
            "circle", "cx", xOf(mark), "cy", yOf(mark, floor), "r", mark.age() == 0 ? 4.0 : 2.5);
      }
      html.element("title", mark.text()).close();
    }
    html.close();
  }

  private void axis(String label, double height) {
    html.empty("line", "x1", LEFT - 4, "x2", RIGHT + 4, "y1", height, "y2", height)
        .element("text", label, "x", LEFT - 8, "y", height + 3.5);
  }

  private double xOf(Mark mark) {
    return RIGHT - mark.age() * (RIGHT - LEFT) / Math.max(1, model.runs().size() - 1);
  }

  private static double yOf(Mark mark, double floor) {
    return TOP + (1 - mark.rule().passRate().orElseThrow()) / (1 - floor) * (BOTTOM - TOP);
  }
}
