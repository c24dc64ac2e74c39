package io.sluice.run.step;

import io.sluice.catalyst.Dialect;
import io.sluice.pipeline.Operation;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.functions;

/** The DataFrame methods that take a second frame. */
final class FrameJoins {
  private FrameJoins() {}

  static Dataset<Row> join(Dataset<Row> left, Dataset<Row> right, Operation.Join join) {
    return join.using().isEmpty()
        ? left.join(right, Dialect.column(join.condition().orElse("TRUE")), join.how())
        : left.join(right, join.using().toArray(String[]::new), join.how());
  }

  /** The result has the keys of the side that keeps all its rows; a full join has those of both. */
  static Dataset<Row> join(Dataset<Row> left, Dataset<Row> right, Operation.KeyJoin join) {
    // Under new names no column is ambiguous, even when a frame is joined to itself.
    String[] rightNames = right.columns();
    String[] apart =
        IntStream.range(0, rightNames.length)
            .mapToObj(index -> "__sluice_right_" + index)
            .toArray(String[]::new);
    List<Integer> leftKeys =
        join.leftKeys().stream().map(key -> NamedColumns.position(left, key)).toList();
    List<Integer> rightKeys =
        join.rightKeys().stream().map(key -> NamedColumns.position(right, key)).toList();
    Column condition =
        IntStream.range(0, leftKeys.size())
            .mapToObj(
                key ->
                    NamedColumns.column(join.leftKeys().get(key))
                        .equalTo(functions.col(apart[rightKeys.get(key)])))
            .reduce(Column::and)
            .orElse(functions.lit(true));
    Dataset<Row> joined = left.join(right.toDF(apart), condition, join.how());
    if (join.how().equals("semi") || join.how().equals("anti")) {
      return joined;
    }
    List<String> names = new ArrayList<>(List.of(left.columns()));
    if (join.how().equals("right")) {
      names.removeAll(leftKeys.stream().map(key -> left.columns()[key]).toList());
    }
    List<String> leftNames = List.copyOf(names);
    List<Column> columns = new ArrayList<>(List.of(NamedColumns.columns(leftNames)));
    for (int index = 0; index < rightNames.length; index++) {
      String name = rightNames[index];
      if (!rightKeys.contains(index) || join.how().equals("full") || join.how().equals("right")) {
        names.add(
            leftNames.stream().anyMatch(name::equalsIgnoreCase) ? name + join.suffix() : name);
        columns.add(functions.col(apart[index]));
      }
    }
    return joined
        .select(columns.toArray(Column[]::new))
        .toDF(NamedColumns.distinct(names, "Give the join another suffix."));
  }

  static Dataset<Row> combine(
      Dataset<Row> first, List<Dataset<Row>> others, Operation.Combination how) {
    Dataset<Row> rows = first;
    for (Dataset<Row> other : others) {
      rows =
          switch (how) {
            case UNION -> rows.union(other);
            case UNION_BY_NAME -> rows.unionByName(other);
            case UNION_OF_ALL_COLUMNS -> rows.unionByName(other, true);
            case INTERSECT -> rows.intersect(other);
            case INTERSECT_ALL -> rows.intersectAll(other);
            case EXCEPT -> rows.except(other);
            case EXCEPT_ALL -> rows.exceptAll(other);
          };
    }
    return rows;
  }
}
