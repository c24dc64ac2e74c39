package io.sluice.merge.row;

import org.apache.spark.sql.catalyst.InternalRow;
import org.jspecify.annotations.Nullable;

/**
 * One change to one key.
 *
 * @param sequence null, which is before every other, for a row whose sequence nobody knows
 * @param values those of {@link RowLayout#values}; all NULL in a delete
 */
public record Event(RowKind kind, @Nullable Object sequence, InternalRow values) {
  boolean isDelete() {
    return kind == RowKind.DELETE;
  }
}
