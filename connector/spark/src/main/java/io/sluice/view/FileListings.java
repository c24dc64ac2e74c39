package io.sluice.view;

import io.sluice.catalyst.Plans;
import java.util.List;
import java.util.regex.Pattern;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.execution.datasources.CatalogFileIndex;
import org.apache.spark.sql.execution.datasources.HadoopFsRelation;
import org.apache.spark.sql.execution.datasources.InMemoryFileIndex;
import org.apache.spark.sql.execution.datasources.LogicalRelation;
import org.apache.spark.sql.execution.datasources.PartitioningAwareFileIndex;
import org.apache.spark.sql.execution.datasources.v2.DataSourceV2Relation;
import org.apache.spark.sql.execution.datasources.v2.FileTable;

/** Spark lists a folder once, when a frame is made. A stored frame must list it again. */
final class FileListings {
  private static final Pattern GLOB = Pattern.compile("[*?\\[{]");

  private FileListings() {}

  /** Any node but a scan of plain files stays as it is; Delta looks at its log for each query. */
  static LogicalPlan renew(SparkSession session, LogicalPlan node) {
    if (node instanceof DataSourceV2Relation relation
        && relation.table() instanceof FileTable table) {
      table.fileIndex().refresh();
    }
    if (node instanceof LogicalRelation scan
        && scan.relation() instanceof HadoopFsRelation files
        && files.location() instanceof CatalogFileIndex partitions) {
      partitions.refresh();
    }
    if (!(node instanceof LogicalRelation scan
        && scan.relation() instanceof HadoopFsRelation files
        && files.location() instanceof PartitioningAwareFileIndex)) {
      return node;
    }
    // Refreshing neither expands a pattern again, nor reads the log of a stream's output.
    scala.Option<String> path = files.options().get("path");
    if (path.isDefined()
        && scan.catalogTable().isEmpty()
        && (GLOB.matcher(path.get()).find() || !(files.location() instanceof InMemoryFileIndex))) {
      Dataset<Row> again =
          session
              .read()
              .format(files.fileFormat().getClass().getName())
              .schema(files.schema())
              .options(files.options())
              .load();
      // Spark discards a replacement that equals the original, whichever files it has listed.
      if (Plans.of(again) instanceof LogicalRelation other && !other.relation().equals(files)) {
        return Plans.withFirstField(scan, other.relation());
      }
    }
    files.location().refresh();
    List<String> now = List.of(files.location().partitionSchema().fieldNames());
    if (files.location().inputFiles().length > 0
        && !now.equals(List.of(files.partitionSchema().fieldNames()))) {
      throw new IllegalArgumentException("its files are now partitioned by " + now);
    }
    return node;
  }
}
