package io.sluice.spec;

import java.util.Locale;

/** What a write does about rows that the target already has. */
public enum Mode {
  APPEND,
  OVERWRITE,
  ERROR,
  ERRORIFEXISTS,
  IGNORE,
  MERGE,
  COMPLETE,
  UPDATE;

  public String label() {
    return name().toLowerCase(Locale.ROOT);
  }

  public boolean isForStreamsOnly() {
    return this == COMPLETE || this == UPDATE;
  }
}
