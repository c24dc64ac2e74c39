/**
 * Selects and schedules nodes, and runs each by its strategy. Nodes write only through the data
 * source.
 *
 * <p>Of its module it may use {@code run}, {@code run.edit}, {@code run.event}, {@code run.repair},
 * {@code run.resume}, {@code run.source}, {@code run.state}, {@code run.step} and {@code
 * run.update}.
 */
@NullMarked
package io.sluice.run.exec;

import org.jspecify.annotations.NullMarked;
