/**
 * One write from start to end: it opens the sinks, routes the rows in tasks, and commits.
 *
 * <p>Of its module it may use {@code catalyst}, {@code rescue}, {@code datafile}, {@code
 * format.delta.action}, {@code format.delta.log}, {@code format.delta.protocol}, {@code
 * format.delta.table}, {@code format.files}, {@code merge}, {@code merge.state}, {@code
 * provenance}, {@code quality}, {@code schema}, {@code storage}, {@code write.destination}, {@code
 * write.input}, {@code write.ownership} and {@code write.quarantine}.
 */
@NullMarked
package io.sluice.write;

import org.jspecify.annotations.NullMarked;
