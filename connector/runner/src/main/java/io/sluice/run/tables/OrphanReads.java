package io.sluice.run.tables;

import io.sluice.definition.source.GlobReach;
import io.sluice.error.Location;
import io.sluice.error.PipelineException;
import io.sluice.expr.sql.SqlTables;
import io.sluice.name.Names;
import io.sluice.pipeline.FileSource;
import io.sluice.pipeline.NodeSpec;
import io.sluice.pipeline.PipelineSpec;
import io.sluice.pipeline.SourceSpec;
import io.sluice.pipeline.SqlStep;
import io.sluice.pipeline.Step;
import io.sluice.run.state.NodeSessions;
import io.sluice.spec.Format;
import io.sluice.spec.SinkOptions;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Finds where a node reads an orphan: by name, by path or in SQL. */
final class OrphanReads {
  private final Map<String, Optional<Read>> byNode = new HashMap<>();
  private final Map<Holding, Boolean> isFrozen = new HashMap<>();
  private final Inventory inventory;
  private final PipelineSpec pipeline;
  private final List<Holding> orphans;

  /** The node is the reader itself, or one without a sink that the reader computes. */
  record Read(Holding orphan, String node, Location location) {}

  OrphanReads(Inventory inventory, List<Holding> orphans) {
    this.inventory = inventory;
    this.pipeline = inventory.pipeline();
    this.orphans = orphans;
  }

  Optional<Read> by(NodeSpec node) {
    Optional<Read> read = byNode.get(node.name());
    if (read == null) {
      List<Read> reads = new ArrayList<>();
      node.sources().forEach(source -> add(reads, node, source.origin(), source.location()));
      node.steps().forEach(step -> add(reads, node, step));
      read = reads.stream().findFirst();
      byNode.put(node.name(), read);
    }
    return read;
  }

  private void add(List<Read> reads, NodeSpec node, Step step) {
    for (Step.Input input : step.inputs()) {
      if (input instanceof Step.Node other) {
        add(reads, node, new SourceSpec.NodeOutput(other.name(), Map.of(), false), step.location());
      }
    }
    if (step instanceof SqlStep sql) {
      for (SqlTables.Mention table : SqlTables.in(sql.statements())) {
        pipeline
            .names()
            .find(table.name(), node.name())
            .ifPresent(origin -> add(reads, node, origin, sql.location()));
      }
    }
  }

  private void add(List<Read> reads, NodeSpec node, SourceSpec.Origin origin, Location location) {
    if (origin instanceof SourceSpec.Query query) {
      add(reads, node, query.sql());
    } else if (origin instanceof SourceSpec.NodeOutput output) {
      NodeSpec other = pipeline.node(output.node());
      if (other.primarySink().isEmpty() && !other.name().equals(node.name())) {
        by(other).ifPresent(reads::add);
      }
    } else {
      orphans.stream()
          .filter(orphan -> reaches(origin, orphan) && takesOnlyOrphans(origin, orphan))
          .forEach(orphan -> reads.add(new Read(orphan, node.name(), location)));
    }
  }

  private boolean reaches(SourceSpec.Origin origin, Holding orphan) {
    if (origin instanceof FileSource files) {
      boolean descends = !"false".equalsIgnoreCase(files.options().get("recursivefilelookup"));
      return reaches(files.path(), files.format(), descends, orphan);
    }
    if (origin instanceof SourceSpec.SparkFiles files) {
      return reaches(files.path(), files.format(), false, orphan);
    }
    if (!(origin instanceof SourceSpec.Table table)) {
      return false;
    }
    // To Spark, pipeline.t is the catalog's table t.
    List<String> name = table.name();
    boolean isInCatalog = name.size() == 2 && name.get(0).equalsIgnoreCase(NodeSessions.CATALOG);
    return isInside(table.path(), orphan)
        || (isInCatalog && inventory.paths().shown(orphan.path()).equalsIgnoreCase(name.get(1)));
  }

  private boolean reaches(String glob, String format, boolean descends, Holding orphan) {
    String files = orphan.format() == Format.DELTA ? "parquet" : orphan.format().source();
    return isInside(GlobReach.unescaped(glob), orphan)
        || (orphan.role() != Holding.Role.VIEW
            && files.equals(format)
            && GlobReach.of(glob, descends).test(inventory.paths().identity(orphan.path())));
  }

  private boolean isInside(String path, Holding orphan) {
    PortablePaths paths = inventory.paths();
    return paths.identity(paths.of(path)).startsWith(paths.identity(orphan.path()));
  }

  /**
   * A shared table that still has a writer may be read, but not for the former one's rows alone.
   */
  private boolean takesOnlyOrphans(SourceSpec.Origin origin, Holding orphan) {
    if (!orphan.isSink()
        || orphan.writer().isEmpty()
        || (origin instanceof SourceSpec.Table table && namesWriter(table.options(), orphan))) {
      return true;
    }
    return inventory.at(inventory.defined(), orphan.path()).isEmpty()
        && isFrozen.computeIfAbsent(orphan, this::hasNoOtherWriter);
  }

  private static boolean namesWriter(Map<String, String> given, Holding orphan) {
    Map<String, String> options = Names.ignoringCase(given);
    String byNode = options.get("pipeline_name") + "." + options.get("node_name");
    return orphan
        .writer()
        .equals(
            options.getOrDefault(
                SinkOptions.WRITER_ID.key(),
                options.getOrDefault(SinkOptions.WRITER_PREDICATE.key(), byNode)));
  }

  private boolean hasNoOtherWriter(Holding orphan) {
    List<String> former =
        inventory.at(orphans, orphan.path()).stream().map(Holding::writer).toList();
    try {
      return former.containsAll(inventory.targetOf(orphan).writersWithRows().keySet());
    } catch (PipelineException unreadable) { // The reader's own settings may reach it.
      return false;
    }
  }
}
