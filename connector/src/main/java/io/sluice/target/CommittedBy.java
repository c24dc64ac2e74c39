package io.sluice.target;

/** Which committer ran. */
public enum CommittedBy {
  KERNEL("kernel"),
  DELTA_SPARK("delta-spark"),
  NONE("none");

  private final String label;

  CommittedBy(String label) {
    this.label = label;
  }

  public String label() {
    return label;
  }
}
