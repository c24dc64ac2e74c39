package io.sluice.run.tables;

import io.sluice.error.Refusals;
import io.sluice.storage.TargetLocation;
import io.sluice.write.checkpoint.StreamCheckpoint;
import io.sluice.write.custody.Moves;
import org.apache.spark.sql.SparkSession;

/** Moves and deletes the checkpoints of a pipeline's streams, by their portable paths. */
record Checkpoints(Inventory inventory) {
  boolean exists(String path) {
    if (path.isEmpty()) {
      return false;
    }
    TargetLocation place = locationOf(path);
    return place.exists(place.root());
  }

  StreamCheckpoint at(String path) {
    String location = inventory.paths().absolute(path);
    return new StreamCheckpoint(session(), new Refusals(location), location);
  }

  StreamCheckpoint.Progress progressAt(String path) {
    return StreamCheckpoint.progressAt(session(), inventory.paths().absolute(path));
  }

  /**
   * Whether a stream of the definition has it, as after a sink with a checkpoint_path was edited.
   */
  boolean isDefined(String path) {
    return inventory.pipeline().nodes().stream()
        .flatMap(node -> node.writes().stream())
        .flatMap(write -> write.checkpoint().stream())
        .anyMatch(own -> inventory.paths().isSame(inventory.paths().of(own), path));
  }

  /** Refuses what {@link #move} would. */
  void checkMove(String from, String to) {
    if (moves(from, to)) {
      at(from).checkIdle();
      at(to).checkIdle();
      Moves.check(locationOf(from), locationOf(to));
    }
  }

  /** In place of any that is there. Nothing happens once it has moved. */
  void move(String from, String to) {
    if (moves(from, to)) {
      checkMove(from, to);
      delete(to);
      Moves.move(locationOf(from), locationOf(to));
    }
  }

  void delete(String path) {
    if (exists(path)) {
      at(path).checkIdle();
      TargetLocation place = locationOf(path);
      place.run(() -> place.storage().delete(place.root()));
    }
  }

  private boolean moves(String from, String to) {
    return !to.isEmpty() && exists(from) && !inventory.paths().isSame(from, to);
  }

  private TargetLocation locationOf(String path) {
    return TargetLocation.ofCheckpoint(session(), inventory.paths().absolute(path));
  }

  private SparkSession session() {
    return inventory.session();
  }
}
