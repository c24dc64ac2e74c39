/**
 * Expands includes, variables, formulas and secrets, and reads Laktory's stacks.
 *
 * <p>Of its module it may use {@code definition}, {@code definition.keys}, {@code
 * definition.python}, {@code definition.secret}, {@code definition.yaml} and {@code pipeline}.
 */
@NullMarked
package io.sluice.definition.expand;

import org.jspecify.annotations.NullMarked;
