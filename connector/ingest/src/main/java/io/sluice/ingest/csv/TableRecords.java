package io.sluice.ingest.csv;

import io.sluice.ingest.csv.CsvSyntax.Cells;
import java.io.Closeable;
import java.io.IOException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The records between the header and the footer of a CSV file or a sheet. */
public interface TableRecords extends Closeable {
  /** The header's names, or {@code _c0} and so on if there is none. */
  List<String> columns();

  /** Passes over empty records. Null at the end. */
  @Nullable Cells next() throws IOException;

  /** Whether its cells cannot be trusted, and the user has not said how to take them. */
  boolean isMalformed(Cells record);
}
