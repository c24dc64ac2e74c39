/**
 * How a streaming query meets its sink: the sink's interface, and the rules that show it the query
 * and each batch.
 *
 * <p>It uses no other package of its module.
 */
@NullMarked
package io.sluice.stream;

import org.jspecify.annotations.NullMarked;
