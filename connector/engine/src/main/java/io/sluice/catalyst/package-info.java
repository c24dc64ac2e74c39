/**
 * Small tools over Spark's sessions, plans and expressions, and expressions compiled for tasks.
 *
 * <p>Of its module it may use {@code shim}.
 */
@NullMarked
package io.sluice.catalyst;

import org.jspecify.annotations.NullMarked;
