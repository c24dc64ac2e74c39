package io.sluice.schema;

import io.sluice.catalyst.Columns;
import io.sluice.catalyst.Expressions;
import io.sluice.error.ErrorCode;
import io.sluice.error.PipelineException;
import io.sluice.error.Refusals;
import io.sluice.spec.Layout;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;

/**
 * Resolves {@code partitionBy} and {@code clusterBy} against a schema and the table's own layout.
 */
public record LayoutPlanner(Refusals refusals, StructType schema) {
  public Layout plan(Layout requested, Optional<Layout> current, Redefinition.Policy policy) {
    Layout resolved =
        new Layout(
            requested.partitionBy().stream().map(this::partitionColumn).toList(),
            requested.clusterBy().stream().map(this::clusteringColumn).toList());
    if (current.isEmpty() || current.get().equals(resolved)) {
      return resolved;
    }
    Layout old = current.get();
    boolean clustered = !old.clusterBy().isEmpty();
    if (policy == Redefinition.Policy.EVOLVE) {
      if (resolved.equals(Layout.NONE)) {
        return old;
      }
      throw refusals.of(
          ErrorCode.LAYOUT_INVALID,
          "the table is %s, but the write is %s".formatted(old, resolved),
          "Leave the layout out of the write. Only overwriting a whole unshared table, with"
              + " reset_mode=drop, changes it.");
    }
    if (policy == Redefinition.Policy.OVERWRITE && !clustered && resolved.equals(Layout.NONE)) {
      return new Layout(
          old.partitionBy().stream().map(this::keptPartitionColumn).toList(), List.of());
    }
    if (clustered && !resolved.partitionBy().isEmpty()) {
      throw refusals.of(
          ErrorCode.LAYOUT_INVALID,
          "the table is %s, and Delta cannot make it %s".formatted(old, resolved),
          "Drop it first with refresh=reset.");
    }
    // Clustering is often set by ALTER TABLE, apart from the job, so it stays while its columns do.
    boolean keepsClustering =
        clustered
            && policy != Redefinition.Policy.DEFINE
            && resolved.equals(Layout.NONE)
            && old.clusterBy().stream().allMatch(name -> resolve(name).isPresent());
    return keepsClustering
        ? new Layout(List.of(), old.clusterBy().stream().map(this::clusteringColumn).toList())
        : resolved;
  }

  /** The exact names on the way to a column, or to a field given as {@code a.b}. */
  public List<String> pathOf(String name, String option, ErrorCode code) {
    return resolve(name).orElseThrow(() -> noSuchColumn(name, option, code));
  }

  private String partitionColumn(String name) {
    return resolve(name)
        .filter(path -> path.size() == 1)
        .orElseThrow(() -> noSuchColumn(name, "partitionBy", ErrorCode.LAYOUT_INVALID))
        .get(0);
  }

  /** Without its partitioning, the table would lose all its rows to the next dynamic overwrite. */
  private String keptPartitionColumn(String name) {
    Optional<StructField> column = Columns.find(schema, name);
    if (column.isEmpty()) {
      throw refusals.of(
          ErrorCode.LAYOUT_INVALID,
          "the overwrite would remove column '%s', by which the table is partitioned"
              .formatted(name),
          "Keep the column, or name another layout. To drop the partitioning too, use"
              + " refresh=full or overwriteSchema=true.");
    }
    return column.get().name();
  }

  private String clusteringColumn(String name) {
    return Expressions.dottedName(pathOf(name, "clusterBy", ErrorCode.LAYOUT_INVALID));
  }

  private Optional<List<String>> resolve(String name) {
    List<String> parts;
    try {
      parts = Columns.find(schema, name).isPresent() ? List.of(name) : Expressions.nameParts(name);
    } catch (Exception unbalancedQuotes) {
      return Optional.empty();
    }
    List<String> path = new ArrayList<>();
    DataType type = schema;
    for (String part : parts) {
      Optional<StructField> field =
          type instanceof StructType struct ? Columns.find(struct, part) : Optional.empty();
      if (field.isEmpty()) {
        return Optional.empty();
      }
      path.add(field.get().name());
      type = field.get().dataType();
    }
    return Optional.of(path);
  }

  private PipelineException noSuchColumn(String name, String option, ErrorCode code) {
    return refusals.of(
        code,
        "%s names '%s', which is not a column".formatted(option, name),
        Columns.suggestion(schema, name));
  }
}
