package io.sluice.run.step;

import io.sluice.catalyst.Expressions;
import io.sluice.error.ErrorCode;
import io.sluice.error.PipelineException;
import io.sluice.name.Names;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.functions;

/** A frame's top-level columns by name. A dot in a name is part of it. */
public final class NamedColumns {
  private NamedColumns() {}

  static Column column(String name) {
    return functions.col(Names.quoted(name));
  }

  static Column[] columns(List<String> names) {
    return names.stream().map(NamedColumns::column).toArray(Column[]::new);
  }

  /** The rows with this value in the place of one column. */
  public static Dataset<Row> replace(Dataset<Row> rows, String column, Column value) {
    return rows.select(
        Stream.of(rows.columns())
            .map(name -> name.equals(column) ? value : Expressions.column(name))
            .toArray(Column[]::new));
  }

  /** Refuses a name that the frame lacks. */
  static int position(Dataset<Row> rows, String name) {
    List<String> all = List.of(rows.columns());
    if (all.contains(name)) {
      return all.indexOf(name);
    }
    for (String column : all) {
      if (column.equalsIgnoreCase(name)) {
        return all.indexOf(column);
      }
    }
    throw new PipelineException(
        ErrorCode.QUERY_FAILED,
        "The frame has no column '%s'.".formatted(name),
        "Its columns are %s.".formatted(String.join(", ", all)));
  }

  /** The subset, which must exist; or all columns if it is empty. */
  static List<String> orAll(Dataset<Row> rows, List<String> subset) {
    subset.forEach(name -> position(rows, name));
    return subset.isEmpty() ? List.of(rows.columns()) : subset;
  }

  /** Likewise, for the methods of Spark that parse a name. */
  static String[] quoted(Dataset<Row> rows, List<String> subset) {
    return orAll(rows, subset).stream().map(Names::quoted).toArray(String[]::new);
  }

  static String[] distinct(List<String> names, String remedy) {
    Set<String> seen = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);
    for (String name : names) {
      if (!seen.add(name)) {
        throw new PipelineException(
            ErrorCode.QUERY_FAILED, "Two columns would be named '%s'.".formatted(name), remedy);
      }
    }
    return names.toArray(String[]::new);
  }
}
