/**
 * Turns rows into Parquet and other data files, with their partitions and statistics.
 *
 * <p>Of its module it may use {@code catalyst}, {@code filesystem}, {@code format.delta.protocol},
 * {@code schema} and {@code storage}.
 */
@NullMarked
package io.sluice.datafile;

import org.jspecify.annotations.NullMarked;
