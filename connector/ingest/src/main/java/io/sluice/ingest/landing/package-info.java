/**
 * The stream source of a landing folder, and the cleaning of files that it has read.
 *
 * <p>Of its module it may use {@code ingest.scan} and {@code ingest.schema}.
 */
@NullMarked
package io.sluice.ingest.landing;

import org.jspecify.annotations.NullMarked;
