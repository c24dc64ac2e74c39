/**
 * Tells which of a batch's rows an earlier run of it has already had.
 *
 * <p>Of its module it may use {@code catalyst}, {@code datafile}, {@code format.delta.history},
 * {@code format.delta.log}, {@code format.delta.read}, {@code format.delta.table}, {@code
 * format.files}, {@code provenance} and {@code storage}.
 */
@NullMarked
package io.sluice.provenance.resume;

import org.jspecify.annotations.NullMarked;
