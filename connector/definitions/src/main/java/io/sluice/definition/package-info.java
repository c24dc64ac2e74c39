/**
 * The interface of a front end, with what it is given and what it returns.
 *
 * <p>Of its module it may use {@code definition.python}, {@code definition.yaml} and {@code
 * pipeline}.
 */
@NullMarked
package io.sluice.definition;

import org.jspecify.annotations.NullMarked;
