package io.sluice.report;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import org.eclipse.elk.alg.layered.LayeredLayoutProvider;
import org.eclipse.elk.alg.layered.options.FixedAlignment;
import org.eclipse.elk.alg.layered.options.LayeredOptions;
import org.eclipse.elk.alg.layered.options.LayeringStrategy;
import org.eclipse.elk.core.data.LayoutMetaDataService;
import org.eclipse.elk.core.math.ElkPadding;
import org.eclipse.elk.core.options.Direction;
import org.eclipse.elk.core.options.EdgeRouting;
import org.eclipse.elk.core.util.NullElkProgressMonitor;
import org.eclipse.elk.graph.ElkEdge;
import org.eclipse.elk.graph.ElkEdgeSection;
import org.eclipse.elk.graph.ElkLabel;
import org.eclipse.elk.graph.ElkNode;
import org.eclipse.elk.graph.ElkShape;
import org.eclipse.elk.graph.util.ElkGraphUtil;

/** Places boxes from left to right and routes their arrows, with ELK's layered algorithm. */
final class GraphLayout {
  private static final double SCREEN_WIDTH = 1300;

  /** Roughly, with its share of the arrows and gaps. */
  private static final double AREA_OF_A_BOX = 30_000;

  static {
    // Teaches ELK to copy its options' defaults, which its service loader would do otherwise.
    LayoutMetaDataService.initElkReflect();
  }

  private final ElkNode graph = ElkGraphUtil.createGraph();
  private final Map<String, ElkNode> boxes = new HashMap<>();
  private final Map<Dataflow.Edge, ElkEdge> arrows = new HashMap<>();

  record Point(double x, double y) {}

  record Area(double x, double y, double width, double height) {}

  void addBox(String id, double width, double height) {
    ElkNode box = ElkGraphUtil.createNode(graph);
    box.setDimensions(width, height);
    boxes.put(id, box);
  }

  /** A label of no width takes no room. */
  void addArrow(Dataflow.Edge edge, double labelWidth, double labelHeight) {
    ElkEdge arrow = ElkGraphUtil.createSimpleEdge(boxes.get(edge.from()), boxes.get(edge.to()));
    if (labelWidth > 0) {
      ElkLabel label = ElkGraphUtil.createLabel("label", arrow);
      label.setDimensions(labelWidth, labelHeight);
      label.setProperty(LayeredOptions.EDGE_LABELS_INLINE, true);
    }
    arrows.put(edge, arrow);
  }

  /** Gives the size of the whole. The same graph always gets the same places. */
  Area arrange() {
    graph
        .setProperty(LayeredOptions.DIRECTION, Direction.RIGHT)
        .setProperty(LayeredOptions.EDGE_ROUTING, EdgeRouting.ORTHOGONAL)
        .setProperty(LayeredOptions.LAYERING_STRATEGY, LayeringStrategy.NETWORK_SIMPLEX)
        .setProperty(LayeredOptions.NODE_PLACEMENT_BK_FIXED_ALIGNMENT, FixedAlignment.BALANCED)
        .setProperty(LayeredOptions.PADDING, new ElkPadding(24))
        .setProperty(LayeredOptions.SPACING_NODE_NODE, 18.0)
        .setProperty(LayeredOptions.SPACING_COMPONENT_COMPONENT, 44.0)
        // Unconnected parts stand side by side only as far as a screen reaches.
        .setProperty(
            LayeredOptions.ASPECT_RATIO,
            SCREEN_WIDTH / Math.sqrt(AREA_OF_A_BOX * Math.max(1, boxes.size())))
        .setProperty(LayeredOptions.SPACING_NODE_NODE_BETWEEN_LAYERS, 30.0)
        .setProperty(LayeredOptions.SPACING_EDGE_NODE_BETWEEN_LAYERS, 16.0)
        .setProperty(LayeredOptions.SPACING_EDGE_EDGE_BETWEEN_LAYERS, 7.0);
    new LayeredLayoutProvider().layout(graph, new NullElkProgressMonitor());
    return areaOf(graph);
  }

  Area box(String id) {
    return areaOf(Objects.requireNonNull(boxes.get(id)));
  }

  Optional<Area> label(Dataflow.Edge edge) {
    return Objects.requireNonNull(arrows.get(edge)).getLabels().stream()
        .findFirst()
        .map(GraphLayout::areaOf);
  }

  /** Its start, its corners and its end. */
  List<Point> route(Dataflow.Edge edge) {
    ElkEdgeSection section = Objects.requireNonNull(arrows.get(edge)).getSections().get(0);
    List<Point> points = new ArrayList<>();
    points.add(new Point(section.getStartX(), section.getStartY()));
    section.getBendPoints().forEach(bend -> points.add(new Point(bend.getX(), bend.getY())));
    points.add(new Point(section.getEndX(), section.getEndY()));
    return points;
  }

  private static Area areaOf(ElkShape shape) {
    return new Area(shape.getX(), shape.getY(), shape.getWidth(), shape.getHeight());
  }
}
