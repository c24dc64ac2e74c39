package io.sluice.spec;

/** One expression of an ORDER BY. */
public record SortKey(String sql, boolean isDescending, boolean nullsLast) {}
