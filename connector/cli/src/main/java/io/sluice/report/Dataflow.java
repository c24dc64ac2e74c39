package io.sluice.report;

import io.sluice.pipeline.PipelineSpec;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Where a pipeline's rows come from and go, as its definition says. No text holds a secret. */
public record Dataflow(String pipeline, List<Vertex> vertices, List<Edge> edges) {

  /** What a vertex stands for. */
  public enum Kind {
    /** Anything that is read, and that none of these nodes writes. */
    SOURCE,
    NODE,
    /** A Delta table, or a folder of files. */
    TABLE,
    VIEW,
    QUARANTINE,
    /** A topic, or a custom writer. */
    SINK;

    String key() {
      return name().toLowerCase(Locale.ROOT);
    }
  }

  /** What an edge stands for. */
  public enum Link {
    READS,
    WRITES,
    REJECTS,
    /** One node waits for another, and reads none of its outputs by name. */
    PRECEDES;

    String key() {
      return name().toLowerCase(Locale.ROOT);
    }
  }

  /**
   * One box.
   *
   * @param id a letter and a number, which needs no quoting anywhere
   * @param detail a few words, such as "shared table" or "stream"
   */
  public record Vertex(String id, Kind kind, String name, String detail) {}

  /**
   * One arrow, in the direction of the rows.
   *
   * @param mode that of a write, such as "append"
   * @param writer whose rows of a shared table are written or read
   */
  public record Edge(
      String from, String to, Link link, Optional<String> mode, Optional<String> writer) {
    /** Such as "append as east". */
    String label() {
      return Stream.concat(
              mode.stream(),
              writer.map(own -> (link == Link.READS ? "rows of " : "as ") + own).stream())
          .collect(Collectors.joining(" "));
    }
  }

  /** These nodes, with all that they read and write. It needs no Spark. */
  public static Dataflow of(PipelineSpec pipeline, Set<String> nodes) {
    return new DataflowBuilder(pipeline, nodes).build();
  }

  Map<String, Vertex> byId() {
    return vertices.stream().collect(Collectors.toMap(Vertex::id, Function.identity()));
  }
}
