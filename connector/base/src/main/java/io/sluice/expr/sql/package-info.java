/**
 * SQL text without a session: its tokens, the tables that it reads, and Databricks' dialect in
 * Spark's, by Spark's lexer and parser.
 *
 * <p>Of its module it may use {@code error} and {@code name}.
 */
@NullMarked
package io.sluice.expr.sql;

import org.jspecify.annotations.NullMarked;
