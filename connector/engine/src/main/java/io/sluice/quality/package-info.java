/**
 * Expectations: compiled once, evaluated once for each row, and tallied.
 *
 * <p>Of its module it may use {@code catalyst} and {@code schema}.
 */
@NullMarked
package io.sluice.quality;

import org.jspecify.annotations.NullMarked;
