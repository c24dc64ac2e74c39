package io.sluice.run;

import java.util.List;
import java.util.Optional;
import org.apache.spark.sql.types.StructType;

/**
 * What a run would do with one node.
 *
 * @param inputs the nodes, tables and other sources that it reads
 * @param sinks each with its mode, such as {@code raw.orders (append)}
 * @param refresh why its sinks and checkpoints would be cleared first
 * @param columns those that it would store; empty if it or a node above has an error, or no rows
 *     yet
 * @param changes what differs from its last run, each with what a run would do about it
 */
public record NodePlan(
    String node,
    boolean isStream,
    List<String> inputs,
    List<String> sinks,
    Optional<String> refresh,
    Optional<StructType> columns,
    List<String> notices,
    Optional<NodeOutcome.Failed> failure,
    List<String> changes) {}
