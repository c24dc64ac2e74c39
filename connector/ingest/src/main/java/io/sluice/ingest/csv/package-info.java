/**
 * Reads CSV files, each by its own header and separator.
 *
 * <p>Of its module it may use {@code ingest.schema} and {@code ingest.text}.
 */
@NullMarked
package io.sluice.ingest.csv;

import org.jspecify.annotations.NullMarked;
