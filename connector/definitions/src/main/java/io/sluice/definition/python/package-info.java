/**
 * What a front end needs to run the user's Python.
 *
 * <p>Of its module it may use {@code definition.yaml} and {@code pipeline}.
 */
@NullMarked
package io.sluice.definition.python;

import org.jspecify.annotations.NullMarked;
