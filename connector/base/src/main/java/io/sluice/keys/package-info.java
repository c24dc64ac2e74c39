/**
 * The keys of JSON and YAML objects, declared once for the parsers and for the JSON Schema.
 *
 * <p>Of its module it may use {@code spec}.
 */
@NullMarked
package io.sluice.keys;

import org.jspecify.annotations.NullMarked;
