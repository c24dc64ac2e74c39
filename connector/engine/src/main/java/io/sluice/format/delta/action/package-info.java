/**
 * What a commit to a Delta log holds, the same for Kernel and for delta-spark.
 *
 * <p>Of its module it may use {@code datafile} and {@code format.delta.protocol}.
 */
@NullMarked
package io.sluice.format.delta.action;

import org.jspecify.annotations.NullMarked;
