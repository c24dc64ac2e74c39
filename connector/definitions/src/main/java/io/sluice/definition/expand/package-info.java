/**
 * What a front end is given and returns, and the expansion of includes, variables, formulas and
 * secrets.
 *
 * <p>Of its module it may use {@code definition.keys}, {@code definition.yaml} and {@code
 * pipeline}.
 */
@NullMarked
package io.sluice.definition.expand;

import org.jspecify.annotations.NullMarked;
