package io.sluice.api;

import java.util.List;
import java.util.Map;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;

/**
 * Reads a source in a way of your own. Name the class in a source's {@code custom_reader}. It must
 * be public and have a public constructor without arguments.
 */
@FunctionalInterface
public interface CustomSource {
  /**
   * Called on the driver each time that the source is read or planned, so it should only describe
   * the rows.
   *
   * @return a streaming frame if and only if {@link Context#isStream}
   * @throws Exception to fail the node
   */
  Dataset<Row> read(Context context) throws Exception;

  /** What Sluice tells a source about one read. It is not for you to implement. */
  interface Context {
    SparkSession session();

    /**
     * False also under {@code as_stream}, when a batch or a query reads all that the source has.
     */
    boolean isStream();

    /**
     * {@code func_kwargs}, under keys that ignore case. A list or map is JSON, and a null is left
     * out.
     */
    Map<String, String> arguments();

    /** {@code func_args}. A list or map is JSON. */
    List<String> positionalArguments();
  }
}
