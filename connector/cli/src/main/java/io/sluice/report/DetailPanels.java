package io.sluice.report;

import io.sluice.report.Dataflow.Edge;
import io.sluice.report.Dataflow.Kind;
import io.sluice.report.Dataflow.Link;
import io.sluice.report.Dataflow.Vertex;
import java.util.List;
import java.util.Set;
import java.util.function.Function;

/** All about one box, below the graph. The page shows the panel that a link leads to. */
record DetailPanels(ReportModel scene, Html html, boolean showsRows) {
  void write() {
    html.open("div", "id", "details");
    for (NodeRecord node : scene.nodes()) {
      node(node);
    }
    scene.boxes().stream().filter(box -> box.kind() != Kind.NODE).forEach(this::dataset);
    html.element(
        "p",
        "Choose a box for its rows, rules and columns. In the graph, the arrow keys move, Enter"
            + " chooses, Escape lets go, and + and − zoom.",
        "id",
        "keys",
        "class",
        "muted");
    html.close();
  }

  private void node(NodeRecord node) {
    String id = scene.anchorOf(node.name());
    html.open("article", "id", id, "tabindex", -1)
        .open("h3")
        .element("span", node.name(), "class", "name")
        .status(node.status());
    node.remark().ifPresent(remark -> html.element("span", remark, "class", "muted"));
    html.close().open("div", "class", "columns").open("dl");
    if (node.rows().isPresent()) {
      List<String> counts = Figures.counts(node.rows());
      fact("Rows", "%s in: %s written, %s quarantined, %s dropped".formatted(counts.toArray()));
    }
    node.duration().ifPresent(length -> fact("Duration", Figures.duration(length)));
    if (scene.isDefined(id)) {
      fact("Kind", scene.vertex(id).detail());
    } else {
      fact("Note", "The definition no longer has this node.");
    }
    ends("Reads", scene.into(id), Set.of(Link.READS), Edge::from);
    ends("Runs after", scene.into(id), Set.of(Link.PRECEDES), Edge::from);
    ends("Writes", scene.outOf(id), Set.of(Link.WRITES), Edge::to);
    ends("Rejects to", scene.outOf(id), Set.of(Link.REJECTS), Edge::to);
    node.notes().forEach(note -> fact("Note", showsRows ? note : RowValues.without(note)));
    node.errors().stream()
        .filter(error -> !error.wasRetried())
        .forEach(
            error ->
                html.element("dt", "Error")
                    .open("dd")
                    .element("a", error.code(), "href", "#errors")
                    .close());
    html.close();
    rules(node);
    columns(node.name());
    html.close().close();
  }

  private void rules(NodeRecord node) {
    if (!node.rules().isEmpty()) {
      html.table("Rules of " + node.name(), "Rule", "Action", "#Failed", "#Pass rate");
      for (NodeRecord.Rule rule : node.rules()) {
        html.open("tr")
            .element("td", rule.name(), "class", "name")
            .element("td", rule.action())
            .numbers(List.of(Figures.count(rule, rule.failed()), Figures.passRate(rule)))
            .close();
      }
      html.closeTable();
    }
  }

  private void columns(String name) {
    scene
        .lastDefined(name)
        .ifPresent(
            age -> {
              html.table(
                  "Columns of " + name,
                  age == 0 ? "Column" : "Column, as of run " + scene.runs().get(age).shortId(),
                  "Type");
              scene
                  .node(name, age)
                  .orElseThrow()
                  .columns()
                  .forEach(
                      column ->
                          html.open("tr")
                              .element("td", column.name(), "class", "name")
                              .element("td", column.type(), "class", "name muted")
                              .close());
              html.closeTable();
            });
  }

  private void dataset(Vertex dataset) {
    html.open("article", "id", dataset.id(), "tabindex", -1)
        .open("h3")
        .element("span", dataset.name(), "class", "name")
        .element("span", scene.describe(dataset), "class", "muted")
        .close()
        .open("dl");
    ends("Written by", scene.into(dataset.id()), Set.of(Link.WRITES, Link.REJECTS), Edge::from);
    ends("Read by", scene.outOf(dataset.id()), Set.of(Link.READS), Edge::to);
    html.close().close();
  }

  private void ends(
      String title, List<Edge> edges, Set<Link> links, Function<Edge, String> farEnd) {
    List<Edge> chosen = edges.stream().filter(edge -> links.contains(edge.link())).toList();
    if (!chosen.isEmpty()) {
      html.element("dt", title);
    }
    for (Edge edge : chosen) {
      Vertex other = scene.vertex(farEnd.apply(edge));
      html.open("dd")
          .element("a", other.name(), "href", "#" + scene.boxOf(other.id()), "class", "name")
          .element("span", " " + edge.label(), "class", "muted")
          .close();
    }
  }

  private void fact(String title, String text) {
    html.element("dt", title).element("dd", text);
  }
}
