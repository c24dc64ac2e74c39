package io.sluice.ingest.read;

/** A source has no rows, and so no columns, so far. Its node waits for them instead of failing. */
public final class NoRowsYet extends RuntimeException {
  private static final long serialVersionUID = 1L;

  /** The reason is a clause with no full stop. */
  public NoRowsYet(String reason) {
    super(reason);
  }
}
