package io.sluice.spec;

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
  KAFKA
}
