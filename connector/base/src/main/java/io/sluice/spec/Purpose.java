package io.sluice.spec;

/** Why a write runs. Anything but {@link #WRITE} is a statement or call with another name. */
public enum Purpose {
  WRITE,
  /** An overwrite of some rows with none. Rules have nothing to judge. */
  DELETE,
  /** A reset that keeps the table. */
  TRUNCATE,
  /** {@code CREATE} or {@code REPLACE} without a query. It needs no owner, as it has no rows. */
  DEFINE,
  /** The same with a query, which the new definition binds instead of the old one. */
  DEFINE_AS,
  /** The sink API's create and purge. */
  CREATE_OR_PURGE;

  /** Whether the table's earlier properties and comment go. */
  public boolean definesTable() {
    return this == DEFINE || this == DEFINE_AS;
  }

  /** The others would use the session's transaction id up before the write that it is for. */
  public boolean takesSessionTransaction() {
    return this == WRITE || this == DELETE || this == DEFINE_AS;
  }
}
