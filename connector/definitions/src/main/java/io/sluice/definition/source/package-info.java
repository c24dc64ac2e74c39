/**
 * Parses a node's sources.
 *
 * <p>Of its module it may use {@code definition}, {@code definition.expand}, {@code
 * definition.keys}, {@code definition.python}, {@code definition.step}, {@code definition.yaml} and
 * {@code pipeline}.
 */
@NullMarked
package io.sluice.definition.source;

import org.jspecify.annotations.NullMarked;
