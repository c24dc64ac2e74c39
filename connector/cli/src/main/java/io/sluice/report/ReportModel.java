package io.sluice.report;

import io.sluice.report.Dataflow.Edge;
import io.sluice.report.Dataflow.Kind;
import io.sluice.report.Dataflow.Vertex;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** What the parts of one report share: today's lineage, joined with the runs. */
final class ReportModel {
  private final Dataflow flow;
  private final List<RunRecord> runs;
  private final Map<String, Vertex> vertices;
  private final Map<String, List<Edge>> incoming;
  private final Map<String, List<Edge>> outgoing;
  private final List<Map<String, NodeRecord>> nodesOfRuns;
  private final Map<String, String> anchors = new LinkedHashMap<>();

  /** The run to show comes first, and then the runs before it. */
  ReportModel(Dataflow flow, List<RunRecord> runs) {
    this.flow = flow;
    this.runs = runs;
    this.vertices = flow.byId();
    this.incoming = flow.edges().stream().collect(Collectors.groupingBy(Edge::to));
    this.outgoing = flow.edges().stream().collect(Collectors.groupingBy(Edge::from));
    this.nodesOfRuns = runs.stream().map(RunRecord::byName).toList();
    flow.vertices().stream()
        .filter(vertex -> vertex.kind() == Kind.NODE)
        .forEach(node -> anchors.put(node.name(), node.id()));
    run().nodes().forEach(node -> anchors.putIfAbsent(node.name(), "gone" + anchors.size()));
  }

  Dataflow flow() {
    return flow;
  }

  RunRecord run() {
    return runs.get(0);
  }

  List<RunRecord> runs() {
    return runs;
  }

  /** Today's, and then those of the run that the definition has lost since. */
  List<NodeRecord> nodes() {
    return anchors.keySet().stream().map(this::node).toList();
  }

  NodeRecord node(String name) {
    return node(name, 0).orElseGet(() -> NodeRecord.notSelected(name));
  }

  /** The age counts runs back from the one that is shown. */
  Optional<NodeRecord> node(String name, int age) {
    return Optional.ofNullable(nodesOfRuns.get(age).get(name));
  }

  /** The age of the latest run that got as far as the node's columns and rules. */
  Optional<Integer> lastDefined(String name) {
    return IntStream.range(0, runs.size())
        .boxed()
        .filter(age -> node(name, age).filter(node -> !node.columns().isEmpty()).isPresent())
        .findFirst();
  }

  String anchorOf(String node) {
    return Objects.requireNonNull(anchors.get(node));
  }

  Html link(Html html, String node) {
    return html.element("a", node, "href", "#" + anchorOf(node), "class", "name");
  }

  Vertex vertex(String id) {
    return Objects.requireNonNull(vertices.get(id));
  }

  List<Edge> into(String id) {
    return incoming.getOrDefault(id, List.of());
  }

  List<Edge> outOf(String id) {
    return outgoing.getOrDefault(id, List.of());
  }

  /** A node's first table or view, if it has no other writer. It is drawn inside the node's box. */
  Optional<Vertex> ownOutput(String id) {
    return outOf(id).stream()
        .filter(edge -> edge.link() == Dataflow.Link.WRITES)
        .findFirst()
        .filter(edge -> edge.writer().isEmpty() && into(edge.to()).size() == 1)
        .map(edge -> vertex(edge.to()))
        .filter(output -> output.kind() != Kind.SINK);
  }

  /** The id of the box that shows a vertex. */
  String boxOf(String id) {
    return into(id).stream()
        .findFirst()
        .map(Edge::from)
        .filter(writer -> ownOutput(writer).filter(output -> output.id().equals(id)).isPresent())
        .orElse(id);
  }

  List<Vertex> boxes() {
    return flow.vertices().stream()
        .filter(vertex -> boxOf(vertex.id()).equals(vertex.id()))
        .toList();
  }

  /** Such as "shared table, 3 writers". */
  String describe(Vertex dataset) {
    long writers = into(dataset.id()).stream().map(Edge::from).distinct().count();
    return dataset.detail() + (writers > 1 ? ", " + writers + " writers" : "");
  }

  boolean isDefined(String anchor) {
    return vertices.containsKey(anchor);
  }
}
