package io.sluice.spec;

import io.sluice.error.ErrorCode;
import io.sluice.error.Refusals;
import io.sluice.name.TableName;

/** The catalogs, as one write sees them. */
public interface TableDirectory {
  /** For a caller that has no session. */
  TableDirectory NONE =
      name -> {
        throw new Refusals(name.toString())
            .of(
                ErrorCode.UNSUPPORTED,
                "table names are not supported here",
                "Name the table by its path.");
      };

  /** The folder that a table has, or would get. */
  String locate(TableName name);

  /**
   * After a commit: enters the located tables that now exist, and takes out those that are gone.
   */
  default void settle() {}
}
