/**
 * Reads a source of files as a batch or a stream, with the schema that is declared or inferred.
 *
 * <p>Of its module it may use {@code ingest.landing}, {@code ingest.scan}, {@code ingest.schema}
 * and {@code ingest.text}.
 */
@NullMarked
package io.sluice.ingest.read;

import org.jspecify.annotations.NullMarked;
