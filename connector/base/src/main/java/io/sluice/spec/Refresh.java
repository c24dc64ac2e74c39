package io.sluice.spec;

/** Whether a write starts its sink afresh. */
public enum Refresh {
  INCREMENTAL,
  FULL,
  RESET
}
