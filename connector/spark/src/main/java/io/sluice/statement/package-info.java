/**
 * SQL statements and DataFrame writers on catalog tables, each with its analyzer rule.
 *
 * <p>Of its module it may use {@code catalog}, {@code format.delta.command}, {@code source}, {@code
 * stream} and {@code view}.
 */
@NullMarked
package io.sluice.statement;

import org.jspecify.annotations.NullMarked;
