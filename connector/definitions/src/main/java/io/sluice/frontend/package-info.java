/**
 * Chooses a front end and loads a pipeline; also the front ends of native YAML and of the Java
 * builder.
 *
 * <p>Of its module it may use {@code definition}, {@code definition.expand}, {@code
 * definition.node}, {@code definition.yaml}, {@code frontend.dlt}, {@code frontend.plumber} and
 * {@code pipeline}.
 */
@NullMarked
package io.sluice.frontend;

import org.jspecify.annotations.NullMarked;
