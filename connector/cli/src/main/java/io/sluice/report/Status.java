package io.sluice.report;

import java.util.Locale;

/** How far a run, or a node in it, has come. */
public enum Status {
  FAILED,
  /** Its process ended without saying how. */
  KILLED,
  STOPPED,
  SKIPPED,
  RUNNING,
  QUEUED,
  /** The run ended before the node's turn. */
  NOT_STARTED,
  /** Its source has had no rows yet. */
  WAITING,
  DONE,
  NOT_SELECTED;

  /** For programs. */
  public String key() {
    return name().toLowerCase(Locale.ROOT);
  }

  /** For people. */
  public String label() {
    return key().replace('_', ' ');
  }
}
