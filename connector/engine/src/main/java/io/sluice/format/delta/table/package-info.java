/**
 * A Delta table as a target: its new definition, the route of a commit, conflict checks and drops.
 *
 * <p>Of its module it may use {@code catalyst}, {@code datafile}, {@code filesystem}, {@code
 * format.delta.action}, {@code format.delta.history}, {@code format.delta.log}, {@code
 * format.delta.protocol}, {@code format.delta.read}, {@code format.files}, {@code schema} and
 * {@code storage}.
 */
@NullMarked
package io.sluice.format.delta.table;

import org.jspecify.annotations.NullMarked;
