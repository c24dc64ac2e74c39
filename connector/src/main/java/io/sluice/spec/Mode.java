package io.sluice.spec;

/** What a write does about rows that the target already has. */
public enum Mode {
  APPEND,
  OVERWRITE,
  ERROR,
  ERRORIFEXISTS,
  IGNORE,
  MERGE,
  COMPLETE,
  UPDATE
}
