package io.sluice.ingest.schema;

import java.io.Closeable;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** Reads one piece of a file into the columns of a {@link FileScan}. */
public interface RowReader extends Closeable {
  /** Fills values that are all null; false at the end. */
  boolean next(@Nullable Object[] values) throws IOException;
}
