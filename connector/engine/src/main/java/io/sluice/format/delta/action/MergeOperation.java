package io.sluice.format.delta.action;

import io.sluice.interop.Scala;
import java.util.HashMap;
import java.util.Map;
import org.apache.spark.sql.delta.DeltaOperations;
import org.apache.spark.sql.execution.metric.SQLMetric;

/** A merge in the table's history. Delta's own entry needs the clauses of a MERGE statement. */
public final class MergeOperation extends DeltaOperations.Operation {
  static final String NAME = "MERGE";

  private final Commit commit;

  public MergeOperation(Commit commit) {
    super(NAME);
    this.commit = commit;
  }

  @Override
  public scala.collection.immutable.Map<String, Object> parameters() {
    return Scala.map(Map.of());
  }

  @Override
  public scala.collection.immutable.Map<String, String> transformMetrics(
      scala.collection.immutable.Map<String, SQLMetric> ofLastWrite) {
    Map<String, String> metrics = new HashMap<>();
    commit.metrics().forEach((name, value) -> metrics.put(name, value.toString()));
    return Scala.map(metrics);
  }

  @Override
  public scala.Option<String> userMetadata() {
    return Scala.option(commit.history().userMetadata());
  }

  @Override
  public boolean changesData() {
    return true;
  }

  @Override
  public boolean checkAddFileWithDeletionVectorStatsAreNotTightBounds() {
    return true;
  }

  @Override
  public scala.Option<Object> isInPlaceFileMetadataUpdate() {
    return scala.Option.apply(false);
  }

  @Override
  public boolean canChangePartitionColumns() {
    return false;
  }
}
