package io.sluice.storage;

import java.util.List;

/** Which committer ran. */
public enum CommittedBy {
  KERNEL("kernel"),
  DELTA_SPARK("delta-spark"),
  FILES("files"),
  CUSTOM("custom"),
  KAFKA("kafka"),
  NONE("none");

  private final String label;

  CommittedBy(String label) {
    this.label = label;
  }

  /** The first that did commit. */
  public static CommittedBy first(List<CommittedBy> committers) {
    return committers.stream().filter(committer -> committer != NONE).findFirst().orElse(NONE);
  }

  public String label() {
    return label;
  }
}
