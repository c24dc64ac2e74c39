/**
 * Runs a node's steps, and the built-in steps and writers.
 *
 * <p>Of its module it may use {@code run.state}.
 */
@NullMarked
package io.sluice.run.step;

import org.jspecify.annotations.NullMarked;
