package io.sluice.cli;

/** How a command shows its result. */
enum OutputFormat {
  TEXT,
  JSON
}
