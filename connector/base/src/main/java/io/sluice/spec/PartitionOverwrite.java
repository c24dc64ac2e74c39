package io.sluice.spec;

/** Spark's {@code partitionOverwriteMode}. */
public enum PartitionOverwrite {
  STATIC,
  DYNAMIC
}
