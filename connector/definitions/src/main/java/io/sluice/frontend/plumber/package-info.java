/**
 * The front end of Lakehouse Plumber projects.
 *
 * <p>Of its module it may use {@code definition}, {@code definition.datatest}, {@code
 * definition.expand}, {@code definition.fixture}, {@code definition.keys}, {@code definition.node},
 * {@code definition.python}, {@code definition.secret}, {@code definition.yaml}, {@code
 * frontend.dlt} and {@code pipeline}.
 */
@NullMarked
package io.sluice.frontend.plumber;

import org.jspecify.annotations.NullMarked;
