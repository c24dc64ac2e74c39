/**
 * What one run tells the next, the run lock, and the sessions and failures of nodes.
 *
 * <p>Of its module it may use {@code run} and {@code run.source}.
 */
@NullMarked
package io.sluice.run.state;

import org.jspecify.annotations.NullMarked;
