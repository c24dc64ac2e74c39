/**
 * The front end of DLT and Spark Declarative Pipelines SQL.
 *
 * <p>Of its module it may use {@code definition}, {@code definition.expand}, {@code
 * definition.node}, {@code definition.python}, {@code definition.secret}, {@code
 * definition.source}, {@code definition.yaml}, {@code frontend.bundle} and {@code pipeline}.
 */
@NullMarked
package io.sluice.frontend.dlt;

import org.jspecify.annotations.NullMarked;
