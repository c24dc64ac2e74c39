/**
 * A table's definition, and what delta-spark would accept of it.
 *
 * <p>Of its module it may use {@code catalyst}, {@code format.delta.logstore} and {@code shim}.
 */
@NullMarked
package io.sluice.format.delta.protocol;

import org.jspecify.annotations.NullMarked;
