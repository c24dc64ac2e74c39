package io.sluice.spec;

import java.util.Locale;

/** How a target stores its rows. */
public enum Format {
  DELTA,
  PARQUET,
  CSV,
  JSON,
  JSONL,
  ORC,
  AVRO,
  TEXT,
  KAFKA;

  public String label() {
    return name().toLowerCase(Locale.ROOT);
  }

  /** Spark's name for it. Spark writes JSON one row a line, so the two are the same files. */
  public String source() {
    return this == JSONL ? JSON.label() : label();
  }

  /** Whether its files are text, and so keep no types. */
  public boolean isText() {
    return this == CSV || this == JSON || this == JSONL || this == TEXT;
  }
}
