package io.sluice.run.tables;

import io.sluice.spec.Format;
import java.util.List;
import java.util.Optional;

/**
 * A sink, quarantine or stored view that a pipeline has written, with all that it takes to move or
 * drop it once its node is gone. Paths are as {@link PortablePaths} stores them, and what does not
 * apply is empty.
 *
 * @param key its sink's, in the run state
 * @param checkpoint that of the stream whose first sink it is
 * @param feeder of a quarantine, the path of its sink
 * @param file the one that defined it, as in its provenance
 */
record Holding(
    Role role,
    String path,
    Format format,
    String writer,
    String key,
    String node,
    String checkpoint,
    String feeder,
    String file) {

  Holding(
      Role role,
      String path,
      Format format,
      String writer,
      String key,
      String node,
      String checkpoint,
      String feeder) {
    this(role, path, format, writer, key, node, checkpoint, feeder, "");
  }

  /** What lies at the path. */
  enum Role {
    SINK,
    QUARANTINE,
    VIEW
  }

  static Holding ofView(String path, String node) {
    return new Holding(Role.VIEW, path, Format.DELTA, "", "", node, "", "");
  }

  /** Where a sink's rejects go. The sink itself need have no path. */
  static Holding ofQuarantine(String path, Format format, String writer, String feeder) {
    return new Holding(Role.QUARANTINE, path, format, writer, "", "", "", feeder);
  }

  /** The same for two of which the later takes the earlier one's place in the inventory. */
  List<String> id() {
    return List.of(role.name(), path, writer, key, feeder);
  }

  boolean isSink() {
    return role == Role.SINK;
  }

  boolean isFlow() {
    return isSink() && writer.isEmpty() && !key.equals(path);
  }

  /** What it fills, as {@link io.sluice.run.state.RunState#placeOf} gives it. */
  String place() {
    return isFlow() ? path : key;
  }

  /** Empty if it is not shared. */
  Optional<String> sharedAs() {
    return writer.isEmpty() ? Optional.empty() : Optional.of(writer);
  }

  Holding withCheckpoint(String other) {
    return new Holding(role, path, format, writer, key, node, other, feeder, file);
  }

  Holding definedIn(String route) {
    return new Holding(role, path, format, writer, key, node, checkpoint, feeder, route);
  }

  /** The same sink after its table has moved. */
  Holding at(String otherPath) {
    String otherKey = otherPath + key.substring(path.length());
    return new Holding(role, otherPath, format, writer, otherKey, node, checkpoint, feeder, file);
  }
}
