package io.sluice.pipeline;

import java.util.List;
import java.util.Set;

/**
 * What one node reads, beyond the order of the graph.
 *
 * @param feeds those of its streams, also through nodes that store nothing
 * @param handedOver the nodes whose rows of the same run it takes
 * @param inputs the nodes, tables and other sources, as text without credentials
 * @param unavailable why it cannot run: its own reason, or that of a node which it computes
 */
public record Lineage(
    List<Feed> feeds, Set<String> handedOver, List<String> inputs, Set<Notice> unavailable) {}
