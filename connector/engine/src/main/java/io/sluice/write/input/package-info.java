/**
 * What a write's input reads of the write's own targets, so that a stale read fails.
 *
 * <p>Of its module it may use {@code catalyst}, {@code rescue}, {@code filesystem}, {@code
 * format.delta.read}, {@code format.files}, {@code provenance}, {@code shim} and {@code storage}.
 */
@NullMarked
package io.sluice.write.input;

import org.jspecify.annotations.NullMarked;
