package io.sluice.spec;

/** How much of an unshared target a reset discards. */
public enum ResetMode {
  DROP,
  TRUNCATE
}
