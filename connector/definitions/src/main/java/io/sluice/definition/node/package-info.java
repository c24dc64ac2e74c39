/**
 * Parses nodes with their sinks, and builds the graph.
 *
 * <p>Of its module it may use {@code definition}, {@code definition.datatest}, {@code
 * definition.expand}, {@code definition.keys}, {@code definition.python}, {@code
 * definition.source}, {@code definition.step}, {@code definition.yaml} and {@code pipeline}.
 */
@NullMarked
package io.sluice.definition.node;

import org.jspecify.annotations.NullMarked;
