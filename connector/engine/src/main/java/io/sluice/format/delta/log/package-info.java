/**
 * The Delta log through Kernel and delta-spark: snapshots, transactions and log checkpoints.
 *
 * <p>Of its module it may use {@code catalyst}, {@code datafile}, {@code filesystem}, {@code
 * format.delta.action}, {@code format.delta.logstore}, {@code format.delta.protocol}, {@code
 * format.delta.shim}, {@code shim} and {@code storage}.
 */
@NullMarked
package io.sluice.format.delta.log;

import org.jspecify.annotations.NullMarked;
