/**
 * Reads the sheets of Excel workbooks as the records of a table.
 *
 * <p>Of its module it may use {@code ingest.csv} and {@code ingest.text}.
 */
@NullMarked
package io.sluice.ingest.excel;

import org.jspecify.annotations.NullMarked;
