/**
 * The version of each format that Sluice stores, and the one JSON mapper.
 *
 * <p>Of its module it may use {@code error} and {@code interop}.
 */
@NullMarked
package io.sluice.stored;

import org.jspecify.annotations.NullMarked;
