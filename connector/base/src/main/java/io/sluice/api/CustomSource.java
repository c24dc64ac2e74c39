package io.sluice.api;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.jspecify.annotations.Nullable;

/**
 * A source of your own, which a pipeline names with {@code custom_reader}: by its class, or by its
 * {@link #name()} if a {@code META-INF/services/io.sluice.api.CustomSource} file lists it. The
 * class must be public and have a public constructor without arguments. One instance may serve
 * several nodes at once.
 */
@FunctionalInterface
public interface CustomSource {
  /**
   * Describes the rows, on the driver. It is also called to plan a pipeline and may be called again
   * for a retry, so it should change nothing.
   *
   * @return a streaming frame if and only if {@link Call#isStream}
   * @throws Exception to fail the node
   */
  Dataset<Row> read(Call call) throws Exception;

  /** What pipelines call it, such as {@code acme.tickets}. */
  default String name() {
    return getClass().getName();
  }

  /**
   * One read. Each argument is a String, Long, Double, Boolean or null, or a List or Map of these.
   * It is not for you to implement.
   */
  interface Call {
    SparkSession session();

    /**
     * False also under {@code as_stream}, when a batch or a query reads all that the source has.
     */
    boolean isStream();

    /** The source's {@code func_args}. */
    List<@Nullable Object> arguments();

    /** The source's {@code func_kwargs}, in their order. */
    Map<String, @Nullable Object> namedArguments();

    /** A named argument as text; empty if it is absent or null. */
    default Optional<String> text(String name) {
      return Optional.ofNullable(namedArguments().get(name)).map(String::valueOf);
    }
  }
}
