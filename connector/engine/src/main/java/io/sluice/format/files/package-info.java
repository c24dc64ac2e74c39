/**
 * A folder of plain files as a target, with the journal that makes its commits idempotent.
 *
 * <p>Of its module it may use {@code catalyst}, {@code datafile}, {@code filesystem}, {@code
 * format.delta.protocol}, {@code schema} and {@code storage}.
 */
@NullMarked
package io.sluice.format.files;

import org.jspecify.annotations.NullMarked;
