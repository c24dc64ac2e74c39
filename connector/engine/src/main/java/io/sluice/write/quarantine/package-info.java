/**
 * The quarantine: where rejected rows go, and which of them an overwrite replaces.
 *
 * <p>Of its module it may use {@code catalyst}, {@code datafile}, {@code format.delta.log}, {@code
 * format.delta.protocol}, {@code format.delta.table}, {@code format.files}, {@code merge}, {@code
 * quality}, {@code schema}, {@code storage}, {@code write.destination} and {@code write.ownership}.
 */
@NullMarked
package io.sluice.write.quarantine;

import org.jspecify.annotations.NullMarked;
