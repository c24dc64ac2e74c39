/**
 * What the nodes of one run share, and the options of their writes.
 *
 * <p>Of its module it may use {@code run}, {@code run.edit}, {@code run.event}, {@code run.resume},
 * {@code run.source}, {@code run.state} and {@code run.step}.
 */
@NullMarked
package io.sluice.run.update;

import org.jspecify.annotations.NullMarked;
