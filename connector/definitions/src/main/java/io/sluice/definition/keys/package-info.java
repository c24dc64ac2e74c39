/**
 * The keys of the native YAML: pipelines, nodes, sources and sinks.
 *
 * <p>Of its module it may use {@code definition.yaml}.
 */
@NullMarked
package io.sluice.definition.keys;

import org.jspecify.annotations.NullMarked;
