/**
 * Measures, moves and deletes whole tables and folders, outside a write.
 *
 * <p>Of its module it may use {@code filesystem}, {@code format.delta.action}, {@code
 * format.delta.log}, {@code format.delta.protocol}, {@code format.delta.table}, {@code
 * format.files}, {@code provenance}, {@code storage}, {@code write}, {@code write.destination},
 * {@code write.ownership} and {@code write.quarantine}.
 */
@NullMarked
package io.sluice.write.custody;

import org.jspecify.annotations.NullMarked;
