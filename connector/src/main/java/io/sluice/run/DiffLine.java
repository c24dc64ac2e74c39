package io.sluice.run;

import java.util.List;

/**
 * A row that one side of a {@link RowDiff} has more often than the other.
 *
 * @param times how much more often
 * @param changed the columns in which it differs from the missing row above it
 */
public record DiffLine(boolean isMissing, List<String> cells, int times, List<String> changed) {}
