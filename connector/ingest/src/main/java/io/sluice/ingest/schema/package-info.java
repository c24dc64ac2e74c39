/**
 * The columns and types of landing files, and the rescue of values that do not fit them.
 *
 * <p>Of its module it may use {@code ingest.text}.
 */
@NullMarked
package io.sluice.ingest.schema;

import org.jspecify.annotations.NullMarked;
