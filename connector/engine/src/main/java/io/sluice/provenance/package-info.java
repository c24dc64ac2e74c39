/**
 * The record of what made a table: its owner, and a fingerprint of each query that writes it.
 *
 * <p>Of its module it may use {@code catalyst}, {@code format.delta.action}, {@code
 * format.delta.history}, {@code format.delta.log}, {@code format.delta.protocol}, {@code
 * format.delta.read}, {@code format.delta.table}, {@code format.files}, {@code storage} and {@code
 * write.ownership}.
 */
@NullMarked
package io.sluice.provenance;

import org.jspecify.annotations.NullMarked;
