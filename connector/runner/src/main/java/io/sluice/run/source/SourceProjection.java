package io.sluice.run.source;

import io.sluice.catalyst.Dialect;
import io.sluice.error.ErrorCode;
import io.sluice.error.PipelineException;
import io.sluice.name.Names;
import io.sluice.pipeline.SourceSpec.Selection;
import io.sluice.pipeline.SourceSpec.Shaping;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;

/** Applies a source's filter, selects, renames, drops and drop_duplicates. */
public final class SourceProjection {
  private SourceProjection() {}

  public static Dataset<Row> apply(Shaping shaping, Dataset<Row> source) {
    Dataset<Row> rows = shaping.filter().map(Dialect::column).map(source::where).orElse(source);
    if (!shaping.selects().isEmpty()) {
      rows =
          rows.select(
              shaping.selects().stream().map(SourceProjection::column).toArray(Column[]::new));
    }
    if (!shaping.renames().isEmpty()) {
      rows = rename(rows, shaping.renames());
    }
    rows = rows.drop(shaping.drops().toArray(String[]::new));
    if (shaping.dropDuplicates().isEmpty()) {
      return rows;
    }
    List<String> keys = shaping.dropDuplicates().get();
    return keys.isEmpty()
        ? rows.dropDuplicates()
        : rows.dropDuplicates(keys.toArray(String[]::new));
  }

  private static Column column(Selection selection) {
    Column value = Dialect.column(selection.expression());
    return selection.alias().map(value::alias).orElse(value);
  }

  /** Spark's own renaming passes over a missing column, and cannot swap two. */
  private static Dataset<Row> rename(Dataset<Row> rows, Map<String, String> renames) {
    List<String> columns = Arrays.asList(rows.columns());
    for (String old : renames.keySet()) {
      if (columns.stream().noneMatch(old::equalsIgnoreCase)) {
        throw new PipelineException(
            ErrorCode.SOURCE_FAILED,
            "The source has no column '%s' to rename.".formatted(old),
            "Its columns are %s.".formatted(String.join(", ", columns)));
      }
    }
    Map<String, String> newNames = Names.ignoringCase(renames);
    return rows.toDF(
        columns.stream().map(name -> newNames.getOrDefault(name, name)).toArray(String[]::new));
  }
}
