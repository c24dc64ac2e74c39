/**
 * Tells which of a batch's rows an earlier run of it has already had.
 *
 * <p>Of its module it may use {@code catalyst}, {@code format.delta.read} and {@code provenance}.
 */
@NullMarked
package io.sluice.provenance.resume;

import org.jspecify.annotations.NullMarked;
