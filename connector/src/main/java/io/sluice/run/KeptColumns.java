package io.sluice.run;

import io.sluice.api.Transform;
import io.sluice.bridge.Expressions;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.catalyst.plans.logical.Call;

/** Keeps the columns of its first list, and those of its second that the rows have. */
public final class KeptColumns implements Transform {
  @Override
  public Dataset<Row> apply(Dataset<Row> rows, Call call) {
    List<String> required = namesAt(0, call);
    Set<String> further = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);
    further.addAll(List.of(rows.columns()));
    required.forEach(further::remove);
    return rows.select(
        Stream.concat(required.stream(), namesAt(1, call).stream().filter(further::contains))
            .map(Expressions::column)
            .toArray(Column[]::new));
  }

  private static List<String> namesAt(int position, Call call) {
    return ((List<?>) Objects.requireNonNull(call.arguments().get(position)))
        .stream().map(String::valueOf).toList();
  }
}
