package io.sluice.write;

import io.sluice.api.WriteResult;
import io.sluice.bridge.Expressions;
import io.sluice.error.ErrorCode;
import io.sluice.sink.Scope;
import io.sluice.sink.Sink;
import java.util.Arrays;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.connector.expressions.filter.Predicate;
import org.apache.spark.sql.connector.write.SupportsDynamicOverwrite;
import org.apache.spark.sql.connector.write.SupportsOverwrite;
import org.apache.spark.sql.connector.write.SupportsTruncate;
import org.apache.spark.sql.connector.write.Write;
import org.apache.spark.sql.connector.write.WriteBuilder;
import org.apache.spark.sql.functions;
import org.apache.spark.sql.sources.Filter;
import org.apache.spark.sql.types.StructType;

/** Learns from Spark which rows a write replaces. Building has no effect on the table. */
public final class PipelineWriteBuilder
    implements SupportsTruncate, SupportsOverwrite, SupportsDynamicOverwrite {
  private final Sink sink;
  private final StructType input;
  private final Consumer<WriteResult> onResult;
  private Scope scope = new Scope.Append();

  public PipelineWriteBuilder(Sink sink, StructType input, Consumer<WriteResult> onResult) {
    this.sink = sink;
    this.input = input;
    this.onResult = onResult;
  }

  @Override
  public WriteBuilder truncate() {
    scope = new Scope.Everything();
    return this;
  }

  @Override
  public WriteBuilder overwriteDynamicPartitions() {
    scope = new Scope.Partitions();
    return this;
  }

  @Override
  public WriteBuilder overwrite(Filter[] filters) {
    return overwrite(Arrays.stream(filters).map(Filter::toV2).toArray(Predicate[]::new));
  }

  /** {@link #overwrite(Predicate[])} refuses with the reason. */
  @Override
  public boolean canOverwrite(Predicate[] predicates) {
    return true;
  }

  /** Spark's default turns predicates into filters, and drops the parts that no filter can hold. */
  @Override
  public WriteBuilder overwrite(Predicate[] predicates) {
    if (Arrays.stream(predicates).allMatch(predicate -> predicate.name().equals("ALWAYS_TRUE"))) {
      return truncate();
    }
    Column condition =
        Arrays.stream(predicates).map(this::translate).reduce(functions.lit(true), Column::and);
    scope =
        new Scope.Matching(
            condition,
            Arrays.stream(predicates)
                .map(predicate -> "(" + predicate + ")")
                .collect(Collectors.joining(" AND ")));
    return this;
  }

  @Override
  public Write build() {
    return new PipelineWrite(sink.spec(), sink.plan(input, scope), onResult);
  }

  private Column translate(Predicate predicate) {
    return Expressions.translate(predicate)
        .orElseThrow(
            () ->
                sink.spec()
                    .target()
                    .refusals()
                    .of(
                        ErrorCode.EXPRESSION_INVALID,
                        "the overwrite's condition %s cannot be applied whole".formatted(predicate),
                        "Pass it as SQL in the option replaceWhere."));
  }
}
