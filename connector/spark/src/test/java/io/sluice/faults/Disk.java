package io.sluice.faults;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** A folder whose calls {@link FaultyFileSystem} records and fails, until this is closed. */
final class Disk implements AutoCloseable {
  private static final Set<Disk> WATCHED = ConcurrentHashMap.newKeySet();

  private final Path root;
  private final Fault fault;
  private final List<Call> calls = new ArrayList<>();
  private final Map<String, Integer> counts = new HashMap<>();
  private Optional<Call> struck = Optional.empty();

  private Disk(Path root, Fault fault) {
    this.root = root;
    this.fault = fault;
  }

  static Disk with(Path root, Fault fault) {
    Disk disk = new Disk(root, fault);
    WATCHED.add(disk);
    return disk;
  }

  /** How a call must fail. One that repeats a stream's read or write is not recorded. */
  static Optional<Fault.Kind> faultOf(Call.Verb verb, Path file, boolean repeats) {
    return WATCHED.stream()
        .filter(disk -> file.startsWith(disk.root))
        .findFirst()
        .flatMap(disk -> disk.decide(verb, file, repeats));
  }

  synchronized List<Call> calls() {
    return List.copyOf(calls);
  }

  /** The first call that failed. */
  synchronized Optional<Call> struck() {
    return struck;
  }

  @Override
  public void close() {
    WATCHED.remove(this);
  }

  private synchronized Optional<Fault.Kind> decide(Call.Verb verb, Path file, boolean repeats) {
    if (struck.isPresent() || repeats) {
      return struck.map(first -> fault.kind()).filter(kind -> kind.alsoFails(verb));
    }
    String name = Call.withoutIds(root.relativize(file).toString());
    Call call = new Call(verb, name, counts.merge(verb + name, 1, Integer::sum));
    calls.add(call);
    struck = Optional.of(call).filter(fault.start());
    return struck.map(first -> fault.kind());
  }
}
