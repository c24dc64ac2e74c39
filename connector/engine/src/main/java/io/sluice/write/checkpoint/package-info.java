/**
 * A stream's checkpoint: whose it is, whether it fits its sinks, and its reset.
 *
 * <p>Of its module it may use {@code catalyst}, {@code filesystem}, {@code format.delta.log},
 * {@code format.delta.table}, {@code provenance}, {@code storage}, {@code write}, {@code
 * write.destination} and {@code write.ownership}.
 */
@NullMarked
package io.sluice.write.checkpoint;

import org.jspecify.annotations.NullMarked;
