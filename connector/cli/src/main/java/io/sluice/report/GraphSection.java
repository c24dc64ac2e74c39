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

  private final ReportModel scene;
  private final Html html;
  private final GraphLayout layout = new GraphLayout();

  /** One line of a box. Its icon may be empty. */
  private record Line(String icon, String text, String style) {}

  GraphSection(ReportModel scene, Html html) {
    this.scene = scene;
    this.html = html;
  }

  void write(boolean showsRows) {
    List<Edge> arrows = arrows();
    Area whole = arrange(arrows);

    html.section("lineage", "Lineage", "Today's definition, with each node's state in this run.");
    html.open("div", "class", "card");
    toolbar();
    html.open("div", "id", "viewport");
    html.open(
        "svg",
        "id",
        "graph",
        "width",
        whole.width(),
        "height",
        whole.height(),
        "viewBox",
        "0 0 %s %s".formatted(Html.rounded(whole.width()), Html.rounded(whole.height())),
        "role",
        "group",
        "aria-label",
        "Lineage graph",
        "aria-describedby",
        "keys");
    html.open("defs")
        .open(
            "marker",
            "id",
            "head",
            "viewBox",
            "0 0 8 8",
            "refX",
            7.5,
            "refY",
            4,
            "markerWidth",
            8,
            "markerHeight",
            8,
            "markerUnits",
            "userSpaceOnUse",
            "orient",
            "auto")
        .empty("path", "d", "M0 .5L8 4 0 7.5z")
        .close()
        .close();
    arrows.forEach(this::arrow);
    scene.boxes().forEach(this::box);
    html.close().close();
    new DetailPanels(scene, html, showsRows).write();
    html.close().close();
  }

  private Area arrange(List<Edge> arrows) {
    for (Vertex box : scene.boxes()) {
      List<Line> lines = linesOf(box);
      double widest =
          lines.stream()
              .mapToDouble(
                  line ->
                      widthOf(
                          line.text(),
                          line.style().equals("title") ? NAME_CHARACTER : SMALL_CHARACTER))
              .max()
              .orElseThrow();
      layout.addBox(box.id(), Math.ceil(TEXT_START + widest + 12), lines.size() * LINE + 14);
    }
    arrows.forEach(
        edge ->
            layout.addArrow(
                edge,
                edge.writer().isEmpty() ? 0 : widthOf(labelOf(edge), SMALL_CHARACTER) + 12,
                LINE));
    return layout.arrange();
  }

  private List<Edge> arrows() {
    return scene.flow().edges().stream()
        .filter(edge -> scene.boxOf(edge.to()).equals(edge.to()))
        .map(
            edge ->
                new Edge(
                    scene.boxOf(edge.from()),
                    edge.to(),
                    edge.link(),
                    Optional.empty(),
                    edge.link() == Link.REJECTS ? Optional.empty() : edge.writer()))
        .distinct()
        .toList();
  }

  private void toolbar() {
    html.open("div", "class", "toolbar").open("ul", "class", "legend", "aria-label", "Legend");
    scene.flow().vertices().stream()
        .map(Vertex::kind)
        .filter(kind -> kind != Kind.NODE)
        .distinct()
        .sorted()
        .forEach(
            kind ->
                html.open("li", "class", kind.key()).icon(Icons.of(kind)).text(kind.key()).close());
    scene.nodes().stream()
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
    String name = Texts.shortened(Texts.visible(box.name()), LONGEST_NAME);
    if (box.kind() != Kind.NODE) {
      Line title = new Line(Icons.of(box.kind()), name, "title");
      return box.kind() == Kind.SOURCE
          ? List.of(title)
          : List.of(title, new Line("", scene.describe(box), "small"));
    }
    NodeRecord node = scene.node(box.name());
    List<Line> lines = new ArrayList<>();
    lines.add(new Line(Icons.of(node.status()), name, "title"));
    lines.add(
        new Line(
            "",
            node.status().label()
                + node.rows().map(rows -> ", " + Figures.plural(rows.written(), "row")).orElse(""),
            "state"));
    node.rows()
        .filter(rows -> rows.written() < rows.in())
        .ifPresent(
            rows ->
                lines.add(
                    new Line(
                        "", Figures.count(rows.in() - rows.written()) + " rejected", "rejected")));
    scene
        .ownOutput(box.id())
        .ifPresent(
            output ->
                lines.add(
                    new Line(
                        Icons.of(output.kind()),
                        Texts.shortened(Texts.visible(output.name()), LONGEST_NAME),
                        "small")));
    return lines;
  }

  private void box(Vertex box) {
    Area area = layout.box(box.id());
    List<Line> lines = linesOf(box);
    boolean isNode = box.kind() == Kind.NODE;
    String whole = box.name() + ": " + (isNode ? lines.get(1).text() : scene.describe(box));
    html.open(
        "a",
        "href",
        "#" + box.id(),
        "data-id",
        box.id(),
        "data-name",
        box.name() + scene.ownOutput(box.id()).map(output -> " " + output.name()).orElse(""),
        "class",
        "box " + box.kind().key() + (isNode ? " " + scene.node(box.name()).status().key() : ""),
        "aria-label",
        whole);
    html.element("title", whole);
    rectangle(area, isNode ? 10 : 3);
    double top = area.y() + 7;
    for (Line line : lines) {
      if (!line.icon().isEmpty()) {
        html.empty(
            "path",
            "d",
            line.icon(),
            "class",
            line.style(),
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
    html.open(
        "g",
        "class",
        "edge " + edge.link().key(),
        "data-from",
        edge.from(),
        "data-to",
        edge.to(),
        "aria-hidden",
        true);
    html.empty("path", "d", pathOf(layout.route(edge)), "marker-end", "url(#head)");
    layout
        .label(edge)
        .ifPresent(
            area ->
                rectangle(area, LINE / 2)
                    .element(
                        "text",
                        labelOf(edge),
                        "x",
                        area.x() + area.width() / 2,
                        "y",
                        area.y() + 13));
    html.close();
  }

  private Html rectangle(Area area, double radius) {
    return html.empty(
        "rect",
        "x",
        area.x(),
        "y",
        area.y(),
        "width",
        area.width(),
        "height",
        area.height(),
        "rx",
        radius);
  }

  private static String labelOf(Edge edge) {
    return Texts.shortened(Texts.visible(edge.label()), LONGEST_LABEL);
  }

  /** Round corners show which way a line goes where it meets another. */
  private static String pathOf(List<Point> route) {
    StringBuilder path = new StringBuilder("M" + pair(route.get(0)));
    for (int index = 1; index < route.size() - 1; index++) {
      Point corner = route.get(index);
      path.append(
          "L%sQ%s %s"
              .formatted(
                  pair(toward(corner, route.get(index - 1))),
                  pair(corner),
                  pair(toward(corner, route.get(index + 1)))));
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
