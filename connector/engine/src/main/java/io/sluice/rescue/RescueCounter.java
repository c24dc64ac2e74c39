package io.sluice.rescue;

import io.sluice.api.RescueResult;
import io.sluice.catalyst.Plans;
import io.sluice.catalyst.Sessions;
import java.io.Serializable;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.WeakHashMap;
import java.util.stream.Stream;
import org.apache.spark.rdd.RDD;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.execution.LogicalRDD;
import org.apache.spark.sql.execution.datasources.HadoopFsRelation;
import org.apache.spark.sql.execution.datasources.LogicalRelation;
import org.apache.spark.util.CollectionAccumulator;

/**
 * Counts what one scan of files rescues. Tasks report each piece of a file under its name, so a
 * piece that is read again, by a retry or by a second use of the scan, counts once.
 */
public final class RescueCounter implements Serializable {
  private static final Map<RDD<?>, RescueResult> MATERIALIZED =
      Collections.synchronizedMap(new WeakHashMap<>());

  private final CollectionAccumulator<Piece> pieces;

  /** A file format whose scans count. */
  public interface Format {
    RescueCounter counter();
  }

  private record Piece(String name, Map<String, Long> values, long unparsableRecords)
      implements Serializable {}

  public RescueCounter(SparkSession session) {
    this.pieces = session.sparkContext().collectionAccumulator();
  }

  /** Called by a task. */
  public void add(String piece, RescueResult counts) {
    if (!counts.equals(RescueResult.NONE)) {
      pieces.add(new Piece(piece, Map.copyOf(counts.values()), counts.unparsableRecords()));
    }
  }

  /**
   * For the write or micro-batch that Spark is running on this thread, once its tasks have ended.
   */
  public static RescueResult ofRunning(SparkSession session) {
    return Sessions.runningQuery(session)
        .map(query -> of(query.analyzed()))
        .orElse(RescueResult.NONE);
  }

  /** Lets writes of a checkpoint tell what the frame that it was just made of has rescued. */
  public static void passOn(Dataset<Row> computed, Dataset<Row> checkpoint) {
    if (Plans.of(checkpoint) instanceof LogicalRDD rows) {
      MATERIALIZED.put(rows.rdd(), of(Plans.of(computed)));
    }
  }

  private static RescueResult of(LogicalPlan query) {
    Set<RescueCounter> counters = new HashSet<>();
    Set<RDD<?>> checkpoints = new HashSet<>();
    for (LogicalPlan leaf : Plans.leaves(query)) {
      if (leaf instanceof LogicalRelation scan
          && scan.relation() instanceof HadoopFsRelation files
          && files.fileFormat() instanceof Format format) {
        counters.add(format.counter());
      } else if (leaf instanceof LogicalRDD rows) {
        checkpoints.add(rows.rdd());
      }
    }
    return Stream.concat(
            counters.stream().map(RescueCounter::total),
            checkpoints.stream().map(rows -> MATERIALIZED.getOrDefault(rows, RescueResult.NONE)))
        .reduce(RescueResult.NONE, RescueResult::plus);
  }

  /** Two reads of a piece differ only where one needed fewer columns or rows. */
  private RescueResult total() {
    Map<String, RescueResult> byName = new HashMap<>();
    for (Piece piece : pieces.value()) {
      RescueResult earlier = byName.getOrDefault(piece.name(), RescueResult.NONE);
      Map<String, Long> values = new HashMap<>(earlier.values());
      piece.values().forEach((column, count) -> values.merge(column, count, Math::max));
      byName.put(
          piece.name(),
          new RescueResult(
              values, Math.max(earlier.unparsableRecords(), piece.unparsableRecords())));
    }
    return byName.values().stream().reduce(RescueResult.NONE, RescueResult::plus);
  }
}
