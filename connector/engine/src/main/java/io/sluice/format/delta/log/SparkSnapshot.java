package io.sluice.format.delta.log;

import io.sluice.catalyst.Expressions;
import io.sluice.format.delta.action.LiveFile;
import io.sluice.format.delta.protocol.DeltaRules;
import io.sluice.format.delta.protocol.TableDefinition;
import io.sluice.interop.Scala;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.apache.hadoop.fs.FSError;
import org.apache.spark.sql.delta.Snapshot;
import org.apache.spark.sql.delta.actions.AddFile;
import org.apache.spark.sql.delta.actions.Protocol;
import org.apache.spark.sql.delta.skipping.clustering.ClusteredTableUtils;
import org.apache.spark.sql.delta.skipping.clustering.ClusteringColumnInfo;
import scala.jdk.javaapi.CollectionConverters;

/** A snapshot read by delta-spark, which understands every table but runs Spark jobs to do so. */
public final class SparkSnapshot implements DeltaSnapshot {
  private final TableLog log;
  private final Snapshot snapshot;

  public record Entry(AddFile action) implements LiveFile {
    @Override
    public String path() {
      return action.path();
    }

    @Override
    public String identity() {
      return path() + " " + action.getDeletionVectorUniqueId().getOrElse(() -> "");
    }

    @Override
    public long bytes() {
      return action.size();
    }

    @Override
    public Map<String, String> partitionValues() {
      return Scala.javaMap(action.partitionValues());
    }

    @Override
    public Map<String, String> tags() {
      return Scala.javaMap(action.tags());
    }

    @Override
    public Optional<String> statistics() {
      return Optional.ofNullable(action.stats());
    }
  }

  SparkSnapshot(TableLog log) {
    this.log = log;
    this.snapshot = log.sparkSnapshot();
  }

  public SparkTransaction begin() {
    return new SparkTransaction(log, definition(), new TraceableTransaction(log, snapshot));
  }

  @Override
  public long version() {
    return snapshot.version();
  }

  @Override
  public String tableId() {
    return exists() ? snapshot.metadata().id() : "";
  }

  @Override
  public Optional<TableDefinition> definition() {
    if (!exists()) {
      return Optional.empty();
    }
    List<String> clusterBy =
        ClusteredTableUtils.isSupported(snapshot.protocol())
            ? Scala.list(ClusteringColumnInfo.extractLogicalNames(snapshot)).stream()
                .map(name -> Expressions.dottedName(Expressions.nameParts(name)))
                .toList()
            : List.of();
    return Optional.of(DeltaRules.definitionOf(snapshot.metadata(), clusterBy));
  }

  @Override
  public TableProtocol protocol() {
    if (!exists()) {
      return TableProtocol.NONE;
    }
    Protocol protocol = snapshot.protocol();
    return new TableProtocol(
        protocol.minReaderVersion(),
        protocol.minWriterVersion(),
        CollectionConverters.asJava(protocol.readerAndWriterFeatureNames()));
  }

  @Override
  public Map<String, Long> markers() {
    Map<String, Long> markers = new HashMap<>();
    read(() -> Scala.list(snapshot.setTransactions()))
        .forEach(marker -> markers.put(marker.appId(), marker.version()));
    return markers;
  }

  @Override
  public void forEachFile(Consumer<LiveFile> visitor) {
    if (exists()) {
      read(() -> snapshot.allFiles().collectAsList())
          .forEach(file -> visitor.accept(new Entry(file)));
    }
  }

  private <T> T read(Supplier<T> job) {
    try {
      return job.get();
    } catch (Exception | FSError failure) { // Scala does not declare SparkException.
      throw log.refusals().explain(failure);
    }
  }
}
