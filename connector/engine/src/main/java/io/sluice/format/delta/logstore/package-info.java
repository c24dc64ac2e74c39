/**
 * Log stores that are safe for several drivers, on a local disk and on S3, and the choice of one.
 *
 * <p>Of its module it may use {@code catalyst} and {@code filesystem}.
 */
@NullMarked
package io.sluice.format.delta.logstore;

import org.jspecify.annotations.NullMarked;
