package io.sluice.expr.sql;

/** One expression of an ORDER BY. */
public record SortKey(String sql, boolean isDescending, boolean nullsLast) {}
