/**
 * Spark's file scan over these readers, and the survey that infers a schema from files.
 *
 * <p>Of its module it may use {@code ingest.csv}, {@code ingest.excel}, {@code ingest.json}, {@code
 * ingest.schema}, {@code ingest.text} and {@code ingest.xml}.
 */
@NullMarked
package io.sluice.ingest.scan;

import org.jspecify.annotations.NullMarked;
