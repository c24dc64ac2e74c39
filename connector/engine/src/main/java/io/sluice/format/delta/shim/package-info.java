/**
 * Only what differs between the supported versions of Delta.
 *
 * <p>Of its module it may use {@code datafile}, {@code format.delta.action}, {@code
 * format.delta.protocol} and {@code shim}.
 */
@NullMarked
package io.sluice.format.delta.shim;

import org.jspecify.annotations.NullMarked;
