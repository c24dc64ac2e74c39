/**
 * Parses Python's column expressions (PySpark, Narwhals, Polars), and translates them to SQL.
 *
 * <p>Of its module it may use {@code error}, {@code expr.sql} and {@code name}.
 */
@NullMarked
package io.sluice.expr.python;

import org.jspecify.annotations.NullMarked;
