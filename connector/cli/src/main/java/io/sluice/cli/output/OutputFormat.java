package io.sluice.cli.output;

/** How a command shows its result. */
public enum OutputFormat {
  TEXT,
  JSON
}
