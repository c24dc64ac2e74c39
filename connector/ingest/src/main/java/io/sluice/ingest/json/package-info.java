/**
 * Reads JSON files, and turns JSON values into rows.
 *
 * <p>Of its module it may use {@code ingest.schema} and {@code ingest.text}.
 */
@NullMarked
package io.sluice.ingest.json;

import org.jspecify.annotations.NullMarked;
