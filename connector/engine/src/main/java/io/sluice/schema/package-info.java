/**
 * Schema evolution, partitioning and clustering, and how an input's columns become a target's row.
 *
 * <p>Of its module it may use {@code catalyst} and {@code format.delta.protocol}.
 */
@NullMarked
package io.sluice.schema;

import org.jspecify.annotations.NullMarked;
