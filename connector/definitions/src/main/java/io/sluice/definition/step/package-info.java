/**
 * Parses a node's steps: SQL, DataFrame methods and the user's functions.
 *
 * <p>Of its module it may use {@code definition}, {@code definition.expand}, {@code
 * definition.keys}, {@code definition.python}, {@code definition.secret}, {@code definition.yaml}
 * and {@code pipeline}.
 */
@NullMarked
package io.sluice.definition.step;

import org.jspecify.annotations.NullMarked;
