package io.sluice.api;

import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;

/**
 * Stores a sink's rows in a way of your own. Name the class in the option {@code custom_writer}. It
 * must be public and have a public constructor without arguments; Sluice makes one instance, on the
 * driver, for each write or batch of a stream.
 */
public interface CustomWriter {
  /**
   * Called after every check has passed, also when no row is left. After a crash a stream repeats
   * its last batch under the same ids, which the writer can use to store it only once.
   *
   * @param rows a batch frame that may be read many times, until this method returns
   * @throws Exception to fail the write, or the stream
   */
  void write(Dataset<Row> rows, Context context) throws Exception;

  /** What Sluice tells a writer about one write. It is not for you to implement. */
  interface Context {
    /** The options {@code custom_writer.args.<key>}, under keys that ignore case. */
    Map<String, String> arguments();

    /** The sink's {@code path}, if it has one. */
    Optional<String> path();

    /** A stream's query id, which restarts keep; or a batch write's {@code txnAppId}. */
    Optional<String> applicationId();

    /** A stream's batch id, or a batch write's {@code txnVersion}. */
    OptionalLong batchId();

    /**
     * Whether these rows replace all earlier ones: under {@code refresh=full}, or in complete mode.
     */
    boolean replacesEverything();
  }
}
