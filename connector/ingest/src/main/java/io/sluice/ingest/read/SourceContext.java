package io.sluice.ingest.read;

import java.util.Optional;
import java.util.function.Consumer;
import org.apache.spark.sql.SparkSession;

/**
 * How one source is to be read now.
 *
 * @param isStream false also for a source with {@code as_stream}, when a batch or a query reads all
 *     that it has
 * @param stateFolder for what a stream must remember; it lies in the checkpoint and goes with it.
 *     Empty if the node has none
 * @param mayStore false in a plan or a query, which may read that folder but write nothing
 * @param notices takes a sentence for the run's output
 */
public record SourceContext(
    SparkSession session,
    boolean isStream,
    Optional<String> stateFolder,
    boolean mayStore,
    Consumer<String> notices) {}
