package io.sluice.run.tables;

import io.sluice.pipeline.PipelineSpec;
import io.sluice.provenance.TargetProvenance;
import io.sluice.run.source.Failures;
import io.sluice.run.state.RunState;
import io.sluice.run.tables.TableSummary.State;
import io.sluice.spec.ReadOptions;
import io.sluice.write.custody.HeldTarget;
import java.sql.Timestamp;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;

/** Describes what a pipeline writes, and its orphans. It writes nothing, and takes no lock. */
public final class TableListing {
  private final Inventory inventory;
  private final PipelineSpec pipeline;
  private final Orphans orphans;

  private record Contents(Optional<Long> rows, Optional<Long> bytes, Optional<Instant> changed) {
    static final Contents UNKNOWN =
        new Contents(Optional.empty(), Optional.empty(), Optional.empty());
  }

  public TableListing(SparkSession session, PipelineSpec pipeline) {
    this.pipeline = pipeline;
    this.inventory = new Inventory(session, pipeline, RunState.read(pipeline));
    this.orphans = new Orphans(inventory);
  }

  public List<Orphan> orphans() {
    return orphans.list();
  }

  /** In the order of the definition, and then the orphans. */
  public List<TableSummary> tables() {
    List<TableSummary> tables = new ArrayList<>();
    Set<List<String>> seen = new HashSet<>();
    for (Holding holding : inventory.defined()) {
      if (seen.add(List.of(holding.path(), holding.isSink() ? holding.writer() : ""))) {
        TableSummary table = describe(holding, false);
        // Each sink has a place for a quarantine, and most have nothing there.
        if (holding.role() != Holding.Role.QUARANTINE
            || (table.state() != State.MISSING && table.state() != State.UNREADABLE)) {
          tables.add(table);
        }
      }
    }
    orphans.holdings().forEach(orphan -> tables.add(describe(orphan, true)));
    return tables;
  }

  private TableSummary describe(Holding holding, boolean isOrphan) {
    Optional<String> writer = holding.isSink() ? holding.sharedAs() : Optional.empty();
    Optional<String> owner = Optional.empty();
    Optional<String> problem = Optional.empty();
    Contents contents = Contents.UNKNOWN;
    State state = State.MISSING;
    try {
      HeldTarget target = inventory.targetOf(holding);
      if (exists(holding, target)) {
        owner = isOrphan ? Optional.of(pipeline.name()) : ownerOf(holding);
        state = isOrphan ? State.ORPHAN : stateUnder(owner, writer.isPresent());
        if (holding.role() != Holding.Role.VIEW) {
          contents = contentsOf(target, writer);
        }
      }
    } catch (Exception failure) { // Spark throws checked exceptions without declaring them.
      state = isOrphan ? State.ORPHAN : State.UNREADABLE;
      problem = Optional.of(Failures.shown(failure, "", pipeline).problem());
    }
    return new TableSummary(
        hide(inventory.paths().shown(holding.path())),
        Orphans.kindOf(holding),
        writer.map(this::hide),
        owner.map(this::hide),
        state,
        contents.rows(),
        contents.bytes(),
        contents.changed(),
        problem);
  }

  private boolean exists(Holding holding, HeldTarget target) {
    return switch (holding.role()) {
      case SINK -> target.exists();
      case QUARANTINE -> !target.sources().isEmpty();
      case VIEW -> inventory.viewOf(holding).exists();
    };
  }

  /** A quarantine is its sink's. What has no record is the pipeline's once that has written it. */
  private Optional<String> ownerOf(Holding holding) {
    Optional<Holding> sink =
        holding.feeder().isEmpty()
            ? Optional.of(holding).filter(Holding::isSink)
            : inventory.at(inventory.sinks().keySet(), holding.feeder()).stream()
                .filter(own -> own.writer().equals(holding.writer()))
                .findFirst();
    Optional<TargetProvenance.Found> found =
        sink.flatMap(own -> inventory.targetOf(own).provenance(own.sharedAs()).find());
    if (found.isPresent()
        && (found.get().record().isPresent() || found.get().owner().isPresent())) {
      // The files of pipelines without a name tell them apart.
      return found
          .get()
          .owner()
          .map(
              name ->
                  name.equals(pipeline.name())
                      ? inventory.owners().otherOwnerOf(found.get()).orElse(name)
                      : name);
    }
    boolean hasWritten =
        sink.map(own -> inventory.state().hasRun(own.key()))
            .orElseGet(() -> !inventory.at(inventory.held(), holding.path()).isEmpty());
    return hasWritten ? Optional.of(pipeline.name()) : Optional.empty();
  }

  private State stateUnder(Optional<String> owner, boolean isShared) {
    if (owner.isPresent() && owner.get().equals(pipeline.name())) {
      return State.ACTIVE;
    }
    return owner.isEmpty() || isShared ? State.UNOWNED : State.FOREIGN;
  }

  private static Contents contentsOf(HeldTarget target, Optional<String> writer) {
    HeldTarget.Extent extent = target.extent(writer);
    if (writer.isEmpty()) {
      return new Contents(
          Optional.of(count(target)), Optional.of(extent.bytes()), extent.changed());
    }
    Optional<Row> own = Optional.ofNullable(target.writersWithRows().get(writer.get()));
    return new Contents(
        Optional.of(own.map(row -> row.getLong(1)).orElse(0L)),
        Optional.of(extent.bytes()),
        own.map(row -> row.get(3))
            .map(time -> time instanceof Timestamp sql ? sql.toInstant() : (Instant) time));
  }

  private static long count(HeldTarget target) {
    return target
        .session()
        .read()
        .format("pipeline")
        .options(target.spec().readOptions())
        .option(ReadOptions.FORMAT.key(), target.spec().format().label())
        .load(target.spec().path())
        .count();
  }

  private String hide(String text) {
    return Failures.hide(text, pipeline.secrets());
  }
}
