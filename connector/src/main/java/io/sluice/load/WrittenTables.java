package io.sluice.load;

import io.sluice.spec.FileSource;
import io.sluice.spec.Location;
import io.sluice.spec.NodeSink;
import io.sluice.spec.Sharing;
import io.sluice.spec.TargetSpec;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;

/** Who writes which table. It refuses two writes that would destroy each other's rows. */
final class WrittenTables {
  private record Write(String identity, TargetSpec target, String node, NodeSink sink) {}

  private final List<Write> writes = new ArrayList<>();
  private final Problems problems;

  WrittenTables(Problems problems) {
    this.problems = problems;
  }

  void add(String node, NodeSink sink) {
    boolean reported = false;
    for (TargetSpec target : sink.targets()) {
      Write write = new Write(Places.identity(target.path()), target, node, sink);
      // A sink that clashes in its table usually does in its quarantine too: once is enough.
      reported = reported || writes.stream().anyMatch(earlier -> reportClash(earlier, write));
      writes.add(write);
    }
  }

  /** The {@link Places#identity} of each table. */
  Set<String> identities() {
    return writes.stream().map(Write::identity).collect(Collectors.toSet());
  }

  /** The nodes that write the table which the source is, or lies in. */
  List<String> writersOf(String path) {
    String identity = Places.identity(path);
    return writes.stream()
        .filter(write -> identity.startsWith(write.identity()))
        .map(Write::node)
        .toList();
  }

  /** A table's folder also holds the files of rows that were replaced or never committed. */
  void refuseDataFiles(FileSource source, Location location) {
    if (!source.format().equals("parquet")) {
      return;
    }
    boolean descends = !"false".equalsIgnoreCase(source.options().get("recursivefilelookup"));
    writes.stream()
        .filter(write -> GlobReach.reaches(source.path(), write.identity(), descends))
        .findFirst()
        .ifPresent(
            write ->
                problems.invalid(
                    location,
                    "the path reaches into the Delta table '%s' of node '%s', whose files include replaced rows"
                        .formatted(write.target(), write.node()),
                    "Read the table's folder with 'format: delta', or narrow the path."));
  }

  private boolean reportClash(Write earlier, Write later) {
    String other =
        "node '%s' (line %d)".formatted(earlier.node(), earlier.sink().location().line());
    if (earlier.identity().equals(later.identity())) {
      Optional<String> remedy = sharingRemedy(earlier.sink(), later.sink());
      remedy.ifPresent(
          text ->
              problems.invalid(
                  later.sink().location(),
                  "%s also writes '%s'".formatted(other, later.target()),
                  text));
      return remedy.isPresent();
    }
    boolean nested =
        earlier.identity().startsWith(later.identity())
            || later.identity().startsWith(earlier.identity());
    if (nested) {
      problems.invalid(
          later.sink().location(),
          "'%s' overlaps '%s', which %s writes".formatted(later.target(), earlier.target(), other),
          "Keep one table's folder out of the other's.");
    }
    return nested;
  }

  private static Optional<String> sharingRemedy(NodeSink first, NodeSink second) {
    Sharing one = first.spec().sharing();
    Sharing two = second.spec().sharing();
    if (one instanceof Sharing.ByColumn left && two instanceof Sharing.ByColumn right) {
      return left.writerId().equals(right.writerId())
          ? Optional.of("Give each sink its own shared.writer_id.")
          : Optional.empty();
    }
    if (one instanceof Sharing.ByPredicate left && two instanceof Sharing.ByPredicate right) {
      return left.writerId().equals(right.writerId()) || left.predicate().equals(right.predicate())
          ? Optional.of("Give each sink its own shared.where and shared.writer_id.")
          : Optional.empty();
    }
    return Optional.of(
        one instanceof Sharing.Unshared || two instanceof Sharing.Unshared
            ? "Set 'shared: true' on both sinks, so that each owns its rows, or use two tables."
            : "Share it in one way: by a writer column, or by shared.where.");
  }
}
