package io.sluice.pipeline;

/**
 * A sink of the pipeline that a stream follows.
 *
 * @param sink its {@link NodeSink#key}
 * @param takesChanges the source has an option, such as {@code readChangeFeed}, by which it
 *     survives an overwrite
 */
public record Feed(String node, String sink, boolean takesChanges) {}
