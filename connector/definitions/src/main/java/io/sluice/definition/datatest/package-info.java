/**
 * Turns data tests into nodes, and writes their SQL.
 *
 * <p>Of its module it may use {@code definition.keys} and {@code definition.yaml}.
 */
@NullMarked
package io.sluice.definition.datatest;

import org.jspecify.annotations.NullMarked;
