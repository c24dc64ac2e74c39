/**
 * What a pipeline has made: its orphans, and the commands that list, hand over, drop and rename its
 * tables.
 *
 * <p>Of its module it may use {@code run}, {@code run.edit}, {@code run.repair}, {@code
 * run.resume}, {@code run.source}, {@code run.state} and {@code run.update}.
 */
@NullMarked
package io.sluice.run.tables;

import org.jspecify.annotations.NullMarked;
