package io.sluice.merge.row;

import org.apache.spark.sql.catalyst.InternalRow;
import org.jspecify.annotations.Nullable;

/** One row of the target. Without history it has no start and no end. */
public record RowVersion(@Nullable Object start, @Nullable Object end, InternalRow values) {}
