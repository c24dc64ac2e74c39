package io.sluice.bridge;

import io.sluice.error.ErrorCode;
import io.sluice.error.Refusals;
import java.net.URI;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import org.apache.hadoop.fs.Path;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.execution.datasources.FileIndex;
import org.apache.spark.sql.execution.datasources.HadoopFsRelation;
import org.apache.spark.sql.execution.datasources.LogicalRelation;
import org.apache.spark.sql.types.StructType;

/** One scan, in a write's input, of a folder of plain files that the write also changes. */
public final class FolderRead {
  private final FileIndex index;
  private final List<Expression> partitionFilters;
  private final Set<String> files;

  /**
   * Spark lists a folder when the frame is made. This lists it again, so that the write reads the
   * folder as it is now, as it would a Delta table.
   */
  FolderRead(ScanFilters.Scan scan, FileIndex index) {
    StructType partitions =
        scan.source() instanceof LogicalRelation leaf
                && leaf.relation() instanceof HadoopFsRelation relation
            ? relation.partitionSchema()
            : index.partitionSchema();
    index.refresh();
    if (!index.partitionSchema().catalogString().equalsIgnoreCase(partitions.catalogString())
        && index.inputFiles().length > 0) {
      throw Refusals.reading(index.rootPaths().head().toString())
          .of(
              ErrorCode.READ_CONFLICT,
              "its partition columns have changed since the write's input was loaded from it",
              "Load the input again, and repeat the write.");
    }
    List<String> names = List.of(partitions.fieldNames());
    this.index = index;
    this.partitionFilters =
        scan.filters().stream()
            .filter(
                filter ->
                    Scala.list(filter.references().toSeq()).stream()
                        .allMatch(column -> names.contains(column.name())))
            .toList();
    this.files = listed();
  }

  List<Path> roots() {
    return Scala.list(index.rootPaths());
  }

  /** As of the last listing, in all partitions. */
  Set<String> allFiles() {
    return Set.copyOf(List.of(index.inputFiles()));
  }

  /**
   * Whether a glob may have picked the files. Spark keeps only the matches, so listing them again
   * finds no new one.
   */
  public boolean mayMissNewFiles() {
    Set<String> all =
        allFiles().stream().map(file -> URI.create(file).getPath()).collect(Collectors.toSet());
    return roots().stream().anyMatch(root -> all.contains(root.toUri().getPath()));
  }

  public boolean mayMissNewFolders(Path target) {
    return roots().stream().noneMatch(root -> Locations.isSame(root, target));
  }

  /** Lists the folder. False if a partition that was read has gained, lost or replaced a file. */
  public boolean isCurrent() {
    index.refresh();
    return listed().equals(files);
  }

  private Set<String> listed() {
    return Scala.list(index.listFiles(Scala.seq(partitionFilters), Scala.seq(List.of()))).stream()
        .flatMap(partition -> Scala.list(partition.files()).stream())
        .map(file -> file.getPath() + " " + file.getLen())
        .collect(Collectors.toSet());
  }
}
