package io.sluice.format.delta.log;

import io.sluice.format.delta.action.LiveFile;
import io.sluice.format.delta.protocol.TableDefinition;
import io.sluice.storage.TargetVersion;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.stream.Collectors;

/** One version of a Delta table, or its absence, as Kernel or delta-spark reads it. */
public sealed interface DeltaSnapshot extends TargetVersion permits KernelSnapshot, SparkSnapshot {
  /** -1 if there is no table. */
  long version();

  /** Empty if there is no table. It changes when a table is dropped and created again. */
  String tableId();

  Optional<TableDefinition> definition();

  TableProtocol protocol();

  void forEachFile(Consumer<LiveFile> visitor);

  @Override
  default boolean exists() {
    return version() >= 0;
  }

  default boolean hasFiles() {
    return hasFile(file -> true);
  }

  default boolean hasFile(Predicate<LiveFile> wanted) {
    AtomicBoolean found = new AtomicBoolean();
    forEachFile(file -> found.set(found.get() || wanted.test(file)));
    return found.get();
  }

  /** The features are those that the protocol lists by name, in lower case. */
  record TableProtocol(int readerVersion, int writerVersion, Set<String> features) {
    static final TableProtocol NONE = new TableProtocol(0, 0, Set.of());

    public TableProtocol {
      features =
          features.stream()
              .map(name -> name.toLowerCase(Locale.ROOT))
              .collect(Collectors.toUnmodifiableSet());
    }
  }
}
