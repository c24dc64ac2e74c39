package io.sluice.report;

import io.sluice.pipeline.InlineData;
import io.sluice.pipeline.NodeSink;
import io.sluice.pipeline.NodeSpec;
import io.sluice.pipeline.NodeView;
import io.sluice.pipeline.PipelineSpec;
import io.sluice.pipeline.SourceSpec;
import io.sluice.report.Dataflow.Edge;
import io.sluice.report.Dataflow.Kind;
import io.sluice.report.Dataflow.Link;
import io.sluice.report.Dataflow.Vertex;
import io.sluice.run.source.Failures;
import io.sluice.run.step.DiscardingWriter;
import io.sluice.spec.Sharing;
import io.sluice.spec.SinkKind;
import io.sluice.spec.SinkSpec;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;

/** Finds the vertices and edges of a {@link Dataflow}. */
final class DataflowBuilder {
  private final PipelineSpec pipeline;
  private final Set<String> chosen;
  private final Map<Place, Vertex> vertices = new LinkedHashMap<>();
  private final Set<Edge> edges = new LinkedHashSet<>();

  /** The outputs of all nodes, chosen or not, by their place's name. */
  private final Map<String, List<Output>> written = new HashMap<>();

  /**
   * A vertex before it has an id, with its secrets.
   *
   * @param owner tells apart what only shares a name, such as two nodes' inline data
   */
  private record Place(Kind kind, String name, String detail, String owner) {
    Place(Kind kind, String name, String detail) {
      this(kind, name, detail, "");
    }
  }

  private record Output(String node, Place place, Optional<String> mode, Optional<String> writer) {}

  DataflowBuilder(PipelineSpec pipeline, Set<String> chosen) {
    this.pipeline = pipeline;
    this.chosen = chosen;
    for (NodeSpec node : pipeline.nodes()) {
      for (Output output : outputsOf(node)) {
        written.computeIfAbsent(output.place().name(), first -> new ArrayList<>()).add(output);
      }
    }
  }

  Dataflow build() {
    pipeline.graph().order().stream()
        .filter(chosen::contains)
        .map(pipeline::node)
        .forEach(this::add);
    return new Dataflow(hide(pipeline.name()), List.copyOf(vertices.values()), List.copyOf(edges));
  }

  private void add(NodeSpec node) {
    Place own = placeOf(node);
    Set<String> reached = new HashSet<>();
    for (String input : pipeline.lineageOf(node.name()).inputs()) {
      reached.addAll(read(node, input));
    }
    for (String above : pipeline.graph().upstreamOf(node.name())) {
      if (chosen.contains(above) && !reached.contains(above)) {
        link(placeOf(pipeline.node(above)), own, Link.PRECEDES, Optional.empty(), Optional.empty());
      }
    }
    idOf(own);
    for (Output output : outputsOf(node)) {
      Link link = output.place().kind() == Kind.QUARANTINE ? Link.REJECTS : Link.WRITES;
      link(own, canonical(output.place()), link, output.mode(), output.writer());
    }
  }

  /** Gives the nodes whose outputs the input is. */
  private List<String> read(NodeSpec reader, String input) {
    Place from;
    Optional<String> writer = Optional.empty();
    List<Output> behind = written.getOrDefault(input, List.of());
    if (isNode(reader, input, behind)) {
      NodeSpec above = pipeline.node(input);
      Optional<Output> output =
          above.primarySink().isPresent()
              ? Optional.of(outputOf(above, above.primarySink().get()))
              : outputsOf(above).stream()
                  .filter(each -> each.place().kind() == Kind.VIEW)
                  .findFirst();
      if (output.isEmpty()) {
        from =
            chosen.contains(input)
                ? placeOf(above)
                : new Place(Kind.SOURCE, input, "unselected node");
        link(from, placeOf(reader), Link.READS, Optional.empty(), Optional.empty());
        return List.of(input);
      }
      from = canonical(output.get().place());
      writer = output.get().writer();
      behind =
          writer.isPresent() ? List.of(output.get()) : written.getOrDefault(from.name(), List.of());
    } else if (behind.isEmpty()) {
      boolean isInline =
          reader.sources().stream()
              .anyMatch(
                  source ->
                      source.origin() instanceof InlineData rows
                          && rows.description().equals(input));
      from = new Place(Kind.SOURCE, input, "source", isInline ? reader.name() : "");
    } else {
      from = canonical(behind.get(0).place());
    }
    link(from, placeOf(reader), Link.READS, Optional.empty(), writer);
    return behind.stream().map(Output::node).toList();
  }

  /** An input is only text, and a node may have the name of another node's table. */
  private boolean isNode(NodeSpec reader, String input, List<Output> table) {
    List<String> upstream = pipeline.graph().upstreamOf(reader.name());
    return upstream.contains(input)
        && (table.isEmpty()
            || table.stream()
                .map(Output::node)
                .anyMatch(writer -> !upstream.contains(writer) && !writer.equals(reader.name()))
            || reader.sources().stream()
                .anyMatch(
                    source ->
                        source.origin() instanceof SourceSpec.NodeOutput output
                            && output.node().equals(input)));
  }

  private List<Output> outputsOf(NodeSpec node) {
    List<Output> outputs = new ArrayList<>();
    for (NodeSink sink : node.sinks()) {
      SinkSpec spec = sink.spec();
      if (!DiscardingWriter.isAt(sink)) {
        outputs.add(outputOf(node, sink));
      }
      if (spec.usedQuarantine().isPresent()) {
        String name = pipeline.names().shown(spec.usedQuarantine().get().path());
        Place place = new Place(Kind.QUARANTINE, name, "quarantine");
        outputs.add(new Output(node.name(), place, Optional.empty(), spec.sharing().name()));
      }
    }
    for (NodeView view : node.views()) {
      Place place =
          view instanceof NodeView.Stored stored
              ? new Place(Kind.VIEW, pipeline.names().shown(stored.path()), "stored view")
              : new Place(Kind.VIEW, "live." + ((NodeView.Virtual) view).name(), "view");
      outputs.add(new Output(node.name(), place, Optional.empty(), Optional.empty()));
    }
    return outputs;
  }

  private Output outputOf(NodeSpec node, NodeSink sink) {
    SinkSpec spec = sink.spec();
    String name = pipeline.names().shown(spec.target().path());
    Place place;
    if (spec.isQuarantine()) {
      place = new Place(Kind.QUARANTINE, name, "quarantine");
    } else if (!spec.hasPath()) {
      String what = spec.kind() instanceof SinkKind.Topic ? "Kafka topic" : "custom writer";
      place = new Place(Kind.SINK, name, what);
    } else {
      String what = spec.hasTable() ? "table" : spec.target().format().label() + " files";
      String shared = spec.sharing() instanceof Sharing.Unshared ? "" : "shared ";
      place = new Place(Kind.TABLE, name, shared + what);
    }
    String mode = spec.merge().isPresent() ? "merge" : spec.mode().label();
    return new Output(node.name(), place, Optional.of(mode), spec.sharing().name());
  }

  /** One name is one vertex, also if its writers describe it differently. */
  private Place canonical(Place place) {
    return Objects.requireNonNull(written.get(place.name())).get(0).place();
  }

  private static Place placeOf(NodeSpec node) {
    return new Place(Kind.NODE, node.name(), node.isStream() ? "stream" : "batch");
  }

  private void link(
      Place from, Place to, Link link, Optional<String> mode, Optional<String> writer) {
    edges.add(new Edge(idOf(from), idOf(to), link, mode, writer.map(this::hide)));
  }

  private String idOf(Place place) {
    String id = "v" + (vertices.size() + 1);
    // A node's name is its key in the event log, where it stands as it is.
    String name = place.kind() == Kind.NODE ? place.name() : hide(place.name());
    return vertices
        .computeIfAbsent(place, first -> new Vertex(id, place.kind(), name, place.detail()))
        .id();
  }

  private String hide(String text) {
    return Failures.hide(text, pipeline.secrets());
  }
}
