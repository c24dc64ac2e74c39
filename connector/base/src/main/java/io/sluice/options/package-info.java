/**
 * Turns the options of a write or a read into its spec, or refuses them.
 *
 * <p>Of its module it may use {@code error}, {@code expr.python}, {@code expr.sql}, {@code
 * interop}, {@code keys}, {@code name}, {@code spec} and {@code stored}.
 */
@NullMarked
package io.sluice.options;

import org.jspecify.annotations.NullMarked;
