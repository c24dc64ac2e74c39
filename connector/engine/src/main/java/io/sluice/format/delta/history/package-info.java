/**
 * What earlier commits tell: changed and removed files, restores, and how far a stream has read.
 *
 * <p>Of its module it may use {@code catalyst}, {@code datafile}, {@code filesystem}, {@code
 * format.delta.action}, {@code format.delta.log}, {@code format.delta.logstore}, {@code
 * format.delta.protocol}, {@code format.delta.shim} and {@code storage}.
 */
@NullMarked
package io.sluice.format.delta.history;

import org.jspecify.annotations.NullMarked;
