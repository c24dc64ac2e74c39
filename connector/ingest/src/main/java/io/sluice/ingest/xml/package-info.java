/**
 * Reads XML files, each row as a JSON object.
 *
 * <p>Of its module it may use {@code ingest.json}, {@code ingest.schema} and {@code ingest.text}.
 */
@NullMarked
package io.sluice.ingest.xml;

import org.jspecify.annotations.NullMarked;
