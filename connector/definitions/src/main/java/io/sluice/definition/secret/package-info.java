/**
 * Finds the values of secrets, and refuses one wherever it would be stored.
 *
 * <p>Of its module it may use {@code definition}, {@code definition.python}, {@code
 * definition.yaml} and {@code pipeline}.
 */
@NullMarked
package io.sluice.definition.secret;

import org.jspecify.annotations.NullMarked;
