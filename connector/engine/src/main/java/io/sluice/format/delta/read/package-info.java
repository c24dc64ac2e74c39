/**
 * Scans and streams of Delta tables, and their records in the metastore.
 *
 * <p>Of its module it may use {@code catalyst}, {@code filesystem}, {@code format.delta.action},
 * {@code format.delta.log}, {@code format.delta.protocol}, {@code shim} and {@code storage}.
 */
@NullMarked
package io.sluice.format.delta.read;

import org.jspecify.annotations.NullMarked;
