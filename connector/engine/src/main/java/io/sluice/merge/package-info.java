/**
 * Change data capture: plans and runs a merge, whose result does not depend on the order of its
 * events.
 *
 * <p>Of its module it may use {@code catalyst}, {@code rescue}, {@code datafile}, {@code
 * format.delta.action}, {@code format.delta.log}, {@code format.delta.protocol}, {@code
 * format.delta.table}, {@code merge.row}, {@code merge.state}, {@code schema} and {@code storage}.
 */
@NullMarked
package io.sluice.merge;

import org.jspecify.annotations.NullMarked;
