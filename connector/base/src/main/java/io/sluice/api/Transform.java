package io.sluice.api;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.jspecify.annotations.Nullable;

/**
 * A step of your own, which a pipeline names with {@code func_name}: by its class, or by its {@link
 * #name()} if a {@code META-INF/services/io.sluice.api.Transform} file lists it. The class must be
 * public and have a public constructor without arguments. One instance may serve several nodes at
 * once.
 */
@FunctionalInterface
public interface Transform {
  /**
   * Builds the step's output, on the driver. It is also called to plan a pipeline and may be called
   * again for a retry, so it should write nothing.
   *
   * @param rows the previous step's output, which may be a stream
   */
  Dataset<Row> apply(Dataset<Row> rows, Call call);

  /** What pipelines call it, such as {@code lake.with_last_modified}. */
  default String name() {
    return getClass().getName();
  }

  /**
   * A step's arguments. Each is a String, Long, Double, Boolean or null; a {@code Dataset<Row>} for
   * {@code {sources.x}}, {@code {nodes.x}} or {@code {df}}; a Column for an expression; or a List
   * or Map of these. It is not for you to implement.
   */
  interface Call {
    SparkSession session();

    /** The step's {@code func_args}. */
    List<@Nullable Object> arguments();

    /** The step's {@code func_kwargs}, in their order. */
    Map<String, @Nullable Object> namedArguments();

    /** A named argument as text; empty if it is absent or null. */
    Optional<String> text(String name);

    /** The argument at this position, which must be a frame. */
    Dataset<Row> frame(int position);

    /** The argument of this name, which must be a frame. */
    Dataset<Row> frame(String name);
  }
}
