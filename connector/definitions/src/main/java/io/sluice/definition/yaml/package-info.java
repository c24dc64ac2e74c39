/**
 * Values that know their file and line, their reading from YAML, and the collecting of errors.
 *
 * <p>Of its module it may use {@code pipeline}.
 */
@NullMarked
package io.sluice.definition.yaml;

import org.jspecify.annotations.NullMarked;
