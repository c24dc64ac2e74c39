/**
 * Finds what a pipeline stores, and maintains it.
 *
 * <p>Of its module it may use {@code run}, {@code run.event}, {@code run.exec}, {@code run.source},
 * {@code run.state} and {@code run.step}.
 */
@NullMarked
package io.sluice.run.maintain;

import org.jspecify.annotations.NullMarked;
