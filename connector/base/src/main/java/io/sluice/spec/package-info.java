/**
 * A write or a read as immutable records, and the declaration of every option.
 *
 * <p>Of its module it may use {@code error} and {@code name}.
 */
@NullMarked
package io.sluice.spec;

import org.jspecify.annotations.NullMarked;
