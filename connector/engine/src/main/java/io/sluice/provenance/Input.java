package io.sluice.provenance;

import io.sluice.catalyst.Plans;
import io.sluice.error.Refusals;
import io.sluice.format.delta.read.TableRead;
import io.sluice.interop.Scala;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalLong;
import org.apache.spark.sql.catalyst.plans.logical.CTERelationRef;
import org.apache.spark.sql.catalyst.plans.logical.LocalRelation;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.OneRowRelation;
import org.apache.spark.sql.catalyst.plans.logical.Range;
import org.apache.spark.sql.execution.datasources.FileIndex;
import org.apache.spark.sql.execution.datasources.FileStatusWithMetadata;
import org.apache.spark.sql.execution.datasources.HadoopFsRelation;
import org.apache.spark.sql.execution.datasources.LogicalRelation;
import org.apache.spark.sql.execution.datasources.PartitionDirectory;

/** What a batch reads of one source. Two that are equal have the same rows, unless unversioned. */
public sealed interface Input {
  /** One version of a Delta table. */
  record Table(String path, String id, long version) implements Input {}

  /**
   * What one micro-batch reads of a Delta table. Only a running stream has it.
   *
   * @param first empty if the batch reads from the stream's start
   * @param isPartial whether a later batch may read more of the last version
   */
  record Commits(String path, String id, OptionalLong first, long last, boolean isPartial)
      implements Input {}

  /**
   * Plain files.
   *
   * @param digest of their paths, sizes and times
   */
  record Files(List<String> paths, String digest) implements Input {}

  /** A source that does not tell whether it has changed, such as a database. */
  record Unversioned(String name) implements Input {}

  /** Those of a plan. Of an analyzed one, a table's version is its latest, which may move on. */
  static List<Input> of(LogicalPlan plan) {
    List<Input> inputs = new ArrayList<>();
    for (LogicalPlan leaf : Plans.leaves(plan)) {
      if (leaf instanceof LogicalRelation scan
          && scan.relation() instanceof HadoopFsRelation files) {
        inputs.add(of(files.location()));
      } else if (!(leaf instanceof LocalRelation
          || leaf instanceof OneRowRelation
          || leaf instanceof Range
          || leaf instanceof CTERelationRef)) {
        inputs.add(new Unversioned(Source.ofLeaf(leaf).name()));
      }
    }
    return inputs.stream().distinct().toList();
  }

  /** That of one scan. */
  static Input of(FileIndex index) {
    if (TableRead.isOfTable(index)) {
      TableRead.Settled table = TableRead.settledIn(index);
      return new Table(new Refusals(table.root().toString()).target(), table.id(), table.version());
    }
    List<String> paths = new ArrayList<>();
    List<String> lines = new ArrayList<>();
    for (PartitionDirectory folder :
        Scala.list(index.listFiles(Scala.seq(List.of()), Scala.seq(List.of())))) {
      for (FileStatusWithMetadata file : Scala.list(folder.files())) {
        String path = new Refusals(file.getPath().toString()).target();
        paths.add(path);
        lines.add(path + " " + file.getLen() + " " + file.getModificationTime());
      }
    }
    return new Files(
        paths.stream().sorted().toList(),
        Digest.ofText(String.join("\n", lines.stream().sorted().toList())));
  }
}
