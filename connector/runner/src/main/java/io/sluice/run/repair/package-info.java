/**
 * Judges quarantined rows again, and moves those that pass.
 *
 * <p>Of its module it may use {@code run}, {@code run.event}, {@code run.source}, {@code
 * run.state}, {@code run.step} and {@code run.update}.
 */
@NullMarked
package io.sluice.run.repair;

import org.jspecify.annotations.NullMarked;
