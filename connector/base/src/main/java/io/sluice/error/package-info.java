/**
 * Stable error codes, the exceptions that carry them, the limits of input, and what words their
 * messages.
 *
 * <p>It uses no other package of its module.
 */
@NullMarked
package io.sluice.error;

import org.jspecify.annotations.NullMarked;
