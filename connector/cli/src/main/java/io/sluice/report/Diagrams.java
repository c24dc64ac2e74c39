package io.sluice.report;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.sluice.stored.Json;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;

/** A {@link Dataflow} in the languages of other tools. A name is never syntax in any of them. */
public final class Diagrams {
  /**
   * What Mermaid might take for HTML, Markdown, an icon, a formula or a statement: all but letters,
   * digits and some separators, and those too where they could start a list, an emphasis or a link.
   */
  private static final Pattern MERMAID_SYNTAX =
      Pattern.compile(
          "[\\p{ASCII}&&[^\\p{Alnum} _./,-]]|(?<!\\p{Alnum})[_-]|_(?!\\p{Alnum})|\\.(?="
              + " |$)|(?<=(?i:www))\\.|(?<=^| |direction)\\h");

  private Diagrams() {}

  public static String mermaid(Dataflow flow) {
    List<String> lines = new ArrayList<>(List.of("flowchart LR"));
    for (Dataflow.Vertex vertex : flow.vertices()) {
      String shape =
          switch (vertex.kind()) {
            case SOURCE -> "[/%s/]";
            case NODE -> "(%s)";
            case TABLE -> "[(%s)]";
            case VIEW -> "([%s])";
            case QUARANTINE -> "{{%s}}";
            case SINK -> ">%s]";
          };
      String text = "\"%s<br>%s\"".formatted(mermaidText(vertex.name()), vertex.detail());
      lines.add("  " + vertex.id() + shape.formatted(text));
    }
    for (Dataflow.Edge edge : flow.edges()) {
      String label = labelOf(edge);
      String arrow = isSolid(edge) ? "-->" : "-.->";
      String text = label.isEmpty() ? "" : "|\"" + mermaidText(label) + "\"|";
      lines.add("  %s %s%s %s".formatted(edge.from(), arrow, text, edge.to()));
    }
    return String.join("\n", lines);
  }

  public static String dot(Dataflow flow) {
    List<String> lines = new ArrayList<>();
    lines.add("digraph \"%s\" {".formatted(dotText(flow.pipeline())));
    lines.add("  rankdir=LR;");
    for (Dataflow.Vertex vertex : flow.vertices()) {
      String shape =
          switch (vertex.kind()) {
            case SOURCE -> "note";
            case NODE -> "box, style=rounded";
            case TABLE -> "cylinder";
            case VIEW -> "ellipse";
            case QUARANTINE -> "octagon";
            case SINK -> "component";
          };
      lines.add(
          "  %s [label=\"%s\\n%s\", shape=%s];"
              .formatted(vertex.id(), dotText(vertex.name()), vertex.detail(), shape));
    }
    for (Dataflow.Edge edge : flow.edges()) {
      String label = dotText(labelOf(edge));
      String style = isSolid(edge) ? "" : ", style=dashed";
      lines.add("  %s -> %s [label=\"%s\"%s];".formatted(edge.from(), edge.to(), label, style));
    }
    lines.add("}");
    return String.join("\n", lines);
  }

  public static ObjectNode json(Dataflow flow) {
    ObjectNode json = Json.object();
    ArrayNode vertices = json.putArray("vertices");
    for (Dataflow.Vertex vertex : flow.vertices()) {
      vertices
          .addObject()
          .put("id", vertex.id())
          .put("kind", vertex.kind().key())
          .put("name", vertex.name())
          .put("detail", vertex.detail());
    }
    ArrayNode edges = json.putArray("edges");
    for (Dataflow.Edge edge : flow.edges()) {
      edges
          .addObject()
          .put("from", edge.from())
          .put("to", edge.to())
          .put("kind", edge.link().key())
          .put("mode", edge.mode().orElse(null))
          .put("writer", edge.writer().orElse(null));
    }
    return json;
  }

  private static boolean isSolid(Dataflow.Edge edge) {
    return edge.link() == Dataflow.Link.READS || edge.link() == Dataflow.Link.WRITES;
  }

  private static String labelOf(Dataflow.Edge edge) {
    return switch (edge.link()) {
      case READS, WRITES -> edge.label();
      case REJECTS -> ("rejects " + edge.label()).strip();
      case PRECEDES -> "before";
    };
  }

  private static String mermaidText(String text) {
    return MERMAID_SYNTAX
        .matcher(Texts.visible(text))
        .replaceAll(found -> "#" + found.group().codePointAt(0) + ";");
  }

  /** Graphviz reads entities and backslashes in any label. */
  private static String dotText(String text) {
    return Texts.visible(text).replace("\\", "\\\\").replace("\"", "\\\"").replace("&", "&amp;");
  }
}
