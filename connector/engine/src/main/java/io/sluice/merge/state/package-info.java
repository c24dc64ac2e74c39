/**
 * The tombstones and unstored sequence values that merges keep in {@code _sluice_cdc}, for late
 * events.
 *
 * <p>Of its module it may use {@code catalyst}, {@code datafile}, {@code filesystem}, {@code
 * format.delta.action}, {@code format.delta.history}, {@code format.delta.log}, {@code
 * format.delta.protocol}, {@code format.delta.read}, {@code format.delta.table}, {@code merge.row}
 * and {@code storage}.
 */
@NullMarked
package io.sluice.merge.state;

import org.jspecify.annotations.NullMarked;
