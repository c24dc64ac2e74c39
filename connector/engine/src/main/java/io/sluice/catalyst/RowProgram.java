package io.sluice.catalyst;

import io.sluice.interop.Scala;
import java.io.Serializable;
import java.util.Arrays;
import java.util.List;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.BasePredicate;
import org.apache.spark.sql.catalyst.expressions.BoundReference;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.Predicate$;
import org.apache.spark.sql.catalyst.expressions.UnsafeProjection;
import org.apache.spark.sql.types.StructType;

/** Bound expressions on their way to a task, where they become generated code. */
public final class RowProgram implements Serializable {

  private final List<List<Expression>> stages;

  RowProgram(List<List<Expression>> stages) {
    this.stages = List.copyOf(stages);
  }

  /** Picks the given columns of a row. The result is reused by the next call. */
  public static UnsafeProjection columns(StructType schema, int[] ordinals) {
    return UnsafeProjection.create(
        Scala.<Expression>seq(
            Arrays.stream(ordinals)
                .mapToObj(
                    ordinal ->
                        new BoundReference(ordinal, schema.fields()[ordinal].dataType(), true))
                .toList()));
  }

  /**
   * The same for programs that compute the same from the same input. The current time and the
   * session's variables appear as their values.
   */
  public String fingerprint() {
    // The SQL form omits which column is read, and the other shortens long lists of arguments.
    return stages.stream()
        .flatMap(List::stream)
        .map(part -> part.sql() + " " + part.toString().replaceAll("#\\d+", ""))
        .collect(Collectors.joining("\n"));
  }

  /** The resulting row is reused by the next call. */
  public UnaryOperator<InternalRow> openProjection(int partition) {
    return open(stages, partition);
  }

  /** NULL is false. */
  public Predicate<InternalRow> openCondition(int partition) {
    int last = stages.size() - 1;
    BasePredicate condition = Predicate$.MODULE$.create(stages.get(last).get(0));
    condition.initialize(partition);
    if (last == 0) {
      return condition::eval;
    }
    UnaryOperator<InternalRow> sharedParts = open(stages.subList(0, last), partition);
    return row -> condition.eval(sharedParts.apply(row));
  }

  private static UnaryOperator<InternalRow> open(List<List<Expression>> stages, int partition) {
    UnsafeProjection[] projections = new UnsafeProjection[stages.size()];
    for (int index = 0; index < projections.length; index++) {
      projections[index] = UnsafeProjection.create(Scala.<Expression>seq(stages.get(index)));
      projections[index].initialize(partition);
    }
    return input -> {
      InternalRow row = input;
      for (UnsafeProjection projection : projections) {
        row = projection.apply(row);
      }
      return row;
    };
  }
}
