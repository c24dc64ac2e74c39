/**
 * SQL text without a session: its tokens and the tables that it reads, by Spark's lexer and parser.
 *
 * <p>Of its module it may use {@code error} and {@code name}.
 */
@NullMarked
package io.sluice.expr.sql;

import org.jspecify.annotations.NullMarked;
