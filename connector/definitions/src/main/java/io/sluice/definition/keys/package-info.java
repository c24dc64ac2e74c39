/**
 * The keys of the native YAML: pipelines, nodes, sources and sinks.
 *
 * <p>It uses no other package of its module.
 */
@NullMarked
package io.sluice.definition.keys;

import org.jspecify.annotations.NullMarked;
