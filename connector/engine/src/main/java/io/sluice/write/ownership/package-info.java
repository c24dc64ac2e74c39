/**
 * Shared tables: which rows a writer owns and may replace, and its transaction ids.
 *
 * <p>Of its module it may use {@code catalyst}, {@code format.delta.action}, {@code
 * format.delta.log}, {@code format.delta.protocol}, {@code format.delta.table}, {@code
 * merge.state}, {@code schema} and {@code storage}.
 */
@NullMarked
package io.sluice.write.ownership;

import org.jspecify.annotations.NullMarked;
