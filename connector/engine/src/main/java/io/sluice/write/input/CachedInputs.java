package io.sluice.write.input;

import io.sluice.catalyst.Plans;
import io.sluice.catalyst.Sessions;
import io.sluice.filesystem.QualifiedPaths;
import io.sluice.format.delta.read.TableRead;
import io.sluice.format.files.FolderRead;
import io.sluice.interop.Scala;
import io.sluice.shim.SparkShims;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.apache.hadoop.fs.Path;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.execution.CacheManager;
import org.apache.spark.sql.execution.FileSourceScanExec;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.adaptive.AdaptiveSparkPlanExec;
import org.apache.spark.sql.execution.columnar.InMemoryRelation;
import org.apache.spark.sql.execution.columnar.InMemoryTableScanExec;
import org.apache.spark.sql.execution.datasources.FileIndex;

/**
 * The cached frames that a write's input will use. Spark refreshes them after this application's
 * own writes only, so they may hold rows of the target that another one has changed since.
 */
final class CachedInputs {
  private final SparkSession session;
  private final List<Cached> frames = new ArrayList<>();

  /** A cached frame, with the files and versions that its plan has settled on. */
  private record Cached(LogicalPlan query, List<TableRead.Settled> tables, List<Listing> folders) {}

  private record Listing(List<Path> roots, Set<String> files) {}

  /** Must be made before any folder is listed again: a cached frame may share the listing. */
  CachedInputs(SparkSession session, LogicalPlan input) {
    this.session = session;
    CacheManager cache = Sessions.classic(session).sharedState().cacheManager();
    if (cache.isEmpty()) {
      return;
    }
    for (LogicalPlan leaf : Plans.leaves(SparkShims.useCachedData(cache, input))) {
      if (leaf instanceof InMemoryRelation relation) {
        Cached cached =
            new Cached(relation.cacheBuilder().logicalPlan(), new ArrayList<>(), new ArrayList<>());
        collect(relation.cachedPlan(), cached);
        frames.add(cached);
      }
    }
  }

  /** Has the frames computed again if one of them may be older than the read. */
  void refreshIfOlderThan(TableRead read) {
    InputReads.Target table = new InputReads.Target(read.root(), true);
    for (Cached frame : frames) {
      // With no scan left, Delta has answered from the statistics of a version that is not known.
      long version =
          frame.tables().stream()
              .filter(scan -> QualifiedPaths.isSame(scan.root(), read.root()))
              .mapToLong(TableRead.Settled::version)
              .min()
              .orElse(-1);
      if (version != read.version()
          && Plans.leaves(frame.query()).stream().anyMatch(table::isReadBy)) {
        Sessions.refreshCachedFrames(session, read.root());
        return;
      }
    }
  }

  void refreshIfOlderThan(FolderRead read) {
    if (frames.stream()
        .flatMap(frame -> frame.folders().stream())
        .anyMatch(
            listing ->
                listing.roots().equals(read.roots()) && !listing.files().equals(read.allFiles()))) {
      Sessions.refreshCachedFrames(session, read.roots().get(0));
    }
  }

  private static void collect(SparkPlan node, Cached cached) {
    if (node instanceof AdaptiveSparkPlanExec adaptive) {
      collect(adaptive.inputPlan(), cached);
    } else if (node instanceof InMemoryTableScanExec nested) {
      collect(nested.relation().cachedPlan(), cached);
    } else if (node instanceof FileSourceScanExec scan) {
      FileIndex index = scan.relation().location();
      if (TableRead.isOfTable(index)) {
        cached.tables().add(TableRead.settledIn(index));
      } else {
        cached
            .folders()
            .add(
                new Listing(
                    Scala.list(index.rootPaths()), Set.copyOf(List.of(index.inputFiles()))));
      }
    }
    Scala.list(node.children()).forEach(child -> collect(child, cached));
    Scala.list(node.subqueries()).forEach(subquery -> collect(subquery, cached));
  }
}
