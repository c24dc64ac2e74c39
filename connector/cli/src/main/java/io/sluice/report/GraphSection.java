package io.sluice.report;

import io.sluice.report.Dataflow.Edge;
import io.sluice.report.Dataflow.Kind;
import io.sluice.report.Dataflow.Link;
import io.sluice.report.Dataflow.Vertex;
import io.sluice.report.GraphLayout.Area;
import io.sluice.report.GraphLayout.Point;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** The lineage as inline SVG. No browser measures its text, so widths are upper estimates. */
final class GraphSection {
  private static final int LONGEST_NAME = 28;
  private static final int LONGEST_LABEL = 20;
  private static final double NAME_CHARACTER = 7.9;
  private static final double SMALL_CHARACTER = 6.7;
  private static final double LINE = 18;
  private static final double TEXT_START = 32;
  private static final double CORNER = 7;

  private final ReportModel model;
  private final Html html;
  private final GraphLayout layout = new GraphLayout();

  /** One line of a box. Its icon may be empty. */
  private record Line(String icon, String text, String style) {
    double width() {
      return widthOf(text, style.equals("title") ? NAME_CHARACTER : SMALL_CHARACTER);
    }
  }

  GraphSection(ReportModel model, Html html) {
    this.model = model;
    this.html = html;
  }

  void write(boolean showsRows) {
    List<Edge> arrows = arrows();
    Area whole = arrange(arrows);

    html.section("lineage", "Lineage", "Today's definition, with each node's state in this run.");
    html.open("div", "class", "card");
    toolbar();
    html.open("div", "id", "viewport");
    html.open("svg")
        .with("id", "graph")
        .with("width", whole.width())
        .with("height", whole.height())
        .with(
            "viewBox",
            "0 0 %s %s".formatted(Html.rounded(whole.width()), Html.rounded(whole.height())))
        .with("role", "group")
        .with("aria-label", "Lineage graph")
        .with("aria-describedby", "keys");
    html.open("defs")
        .open("marker")
        .with("id", "head")
        .with("viewBox", "0 0 8 8")
        .with("refX", 7.5)
        .with("refY", 4)
        .with("markerWidth", 8)
        .with("markerHeight", 8)
        .with("markerUnits", "userSpaceOnUse")
        .with("orient", "auto")
        .empty("path", "d", "M0 .5L8 4 0 7.5z")
        .close()
        .close();
    arrows.forEach(this::arrow);
    model.boxes().forEach(this::box);
    html.close().close();
    new DetailPanels(model, html, showsRows).write();
    html.close().close();
  }

  private Area arrange(List<Edge> arrows) {
    for (Vertex box : model.boxes()) {
      List<Line> lines = linesOf(box);
      double widest = lines.stream().mapToDouble(Line::width).max().orElseThrow();
      layout.addBox(box.id(), Math.ceil(TEXT_START + widest + 12), lines.size() * LINE + 14);
    }
    for (Edge edge : arrows) {
      double width = edge.writer().isEmpty() ? 0 : widthOf(labelOf(edge), SMALL_CHARACTER) + 12;
      layout.addArrow(edge, width, LINE);
    }
    return layout.arrange();
  }

  private List<Edge> arrows() {
    return model.flow().edges().stream()
        .filter(edge -> model.boxOf(edge.to()).equals(edge.to()))
        .map(
            edge ->
                new Edge(
                    model.boxOf(edge.from()),
                    edge.to(),
                    edge.link(),
                    Optional.empty(),
                    edge.link() == Link.REJECTS ? Optional.empty() : edge.writer()))
        .distinct()
        .toList();
  }

  private void toolbar() {
    html.open("div", "class", "toolbar").open("ul", "class", "legend", "aria-label", "Legend");
    model.flow().vertices().stream()
        .map(Vertex::kind)
        .filter(kind -> kind != Kind.NODE)
        .distinct()
        .sorted()
        .forEach(
            kind ->
                html.open("li", "class", kind.key()).icon(Icons.of(kind)).text(kind.key()).close());
    model.nodes().stream()
        .map(NodeRecord::status)
        .distinct()
        .sorted()
        .forEach(status -> html.open("li").status(status).close());
    html.close().open("div", "class", "scripted");
    html.element("button", "−", "id", "zoom-out", "aria-label", "Zoom out");
    html.element("button", "+", "id", "zoom-in", "aria-label", "Zoom in");
    html.element("button", "Fit", "id", "zoom-fit").close().close();
  }

  private List<Line> linesOf(Vertex box) {
    String name = nameOf(box);
    if (box.kind() != Kind.NODE) {
      Line title = new Line(Icons.of(box.kind()), name, "title");
      return box.kind() == Kind.SOURCE
          ? List.of(title)
          : List.of(title, new Line("", model.describe(box), "small"));
    }
    NodeRecord node = model.node(box.name());
    List<Line> lines = new ArrayList<>();
    lines.add(new Line(Icons.of(node.status()), name, "title"));
    String written =
        node.rows().map(rows -> ", " + Figures.plural(rows.written(), "row")).orElse("");
    lines.add(new Line("", node.status().label() + written, "state"));
    long quarantined = node.rows().map(NodeRecord.Rows::quarantined).orElse(0L);
    if (quarantined > 0) {
      lines.add(new Line("", Figures.count(quarantined) + " quarantined", "unwritten"));
    }
    long dropped = node.rows().map(NodeRecord.Rows::dropped).orElse(0L);
    if (dropped > 0) {
      lines.add(new Line("", Figures.count(dropped) + " dropped", "unwritten"));
    }
    model
        .ownOutput(box.id())
        .ifPresent(output -> lines.add(new Line(Icons.of(output.kind()), nameOf(output), "small")));
    return lines;
  }

  private static String nameOf(Vertex box) {
    return Texts.shortened(Texts.visible(box.name()), LONGEST_NAME);
  }

  private void box(Vertex box) {
    Area area = layout.box(box.id());
    List<Line> lines = linesOf(box);
    boolean isNode = box.kind() == Kind.NODE;
    String whole = box.name() + ": " + (isNode ? lines.get(1).text() : model.describe(box));
    html.open("a")
        .with("href", "#" + box.id())
        .with("data-id", box.id())
        .with(
            "data-name",
            box.name() + model.ownOutput(box.id()).map(output -> " " + output.name()).orElse(""))
        .with(
            "class",
            "box " + box.kind().key() + (isNode ? " " + model.node(box.name()).status().key() : ""))
        .with("aria-label", whole);
    html.element("title", whole);
    rectangle(area, isNode ? 10 : 3);
    double top = area.y() + 7;
    for (Line line : lines) {
      if (!line.icon().isEmpty()) {
        html.empty("path")
            .with("d", line.icon())
            .with("class", line.style())
            .with(
                "transform",
                "translate(%s %s)".formatted(Html.rounded(area.x() + 10), Html.rounded(top + 1)));
      }
      html.element(
          "text", line.text(), "x", area.x() + TEXT_START, "y", top + 13.5, "class", line.style());
      top += LINE;
    }
    html.close();
  }

  private void arrow(Edge edge) {
    html.open("g")
        .with("class", "edge " + edge.link().key())
        .with("data-from", edge.from())
        .with("data-to", edge.to())
        .with("aria-hidden", true);
    html.empty("path", "d", pathOf(layout.route(edge)), "marker-end", "url(#head)");
    Area area = layout.label(edge).orElse(null);
    if (area != null) {
      rectangle(area, LINE / 2);
      html.element("text", labelOf(edge), "x", area.x() + area.width() / 2, "y", area.y() + 13);
    }
    html.close();
  }

  private void rectangle(Area area, double radius) {
    html.empty("rect")
        .with("x", area.x())
        .with("y", area.y())
        .with("width", area.width())
        .with("height", area.height())
        .with("rx", radius);
  }

  private static String labelOf(Edge edge) {
    return Texts.shortened(Texts.visible(edge.label()), LONGEST_LABEL);
  }

  /** Round corners show which way a line goes where it meets another. */
  private static String pathOf(List<Point> route) {
    StringBuilder path = new StringBuilder("M" + pair(route.get(0)));
    for (int index = 1; index < route.size() - 1; index++) {
      Point corner = route.get(index);
      String before = pair(toward(corner, route.get(index - 1)));
      String after = pair(toward(corner, route.get(index + 1)));
      path.append("L%sQ%s %s".formatted(before, pair(corner), after));
    }
    return path + "L" + pair(route.get(route.size() - 1));
  }

  private static Point toward(Point from, Point to) {
    double share = Math.min(0.5, CORNER / Math.hypot(to.x() - from.x(), to.y() - from.y()));
    return new Point(
        from.x() + (to.x() - from.x()) * share, from.y() + (to.y() - from.y()) * share);
  }

  private static String pair(Point point) {
    return Html.rounded(point.x()) + " " + Html.rounded(point.y());
  }

  /** East Asian scripts and emoji take two columns. */
  private static double widthOf(String text, double column) {
    return column * text.codePoints().map(character -> character >= 0x2600 ? 2 : 1).sum();
  }
}
