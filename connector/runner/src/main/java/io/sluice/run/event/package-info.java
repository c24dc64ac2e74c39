/**
 * The event log: its writing, its journal and its reading.
 *
 * <p>Of its module it may use {@code run}, {@code run.source}, {@code run.state} and {@code
 * run.step}.
 */
@NullMarked
package io.sluice.run.event;

import org.jspecify.annotations.NullMarked;
