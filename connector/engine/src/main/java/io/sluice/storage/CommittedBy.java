package io.sluice.storage;

import java.util.List;
import java.util.Locale;

/** Which committer ran. */
public enum CommittedBy {
  KERNEL,
  DELTA_SPARK,
  FILES,
  CUSTOM,
  KAFKA,
  NONE;

  /** The first that did commit. */
  public static CommittedBy first(List<CommittedBy> committers) {
    return committers.stream().filter(committer -> committer != NONE).findFirst().orElse(NONE);
  }

  public String label() {
    return name().toLowerCase(Locale.ROOT).replace('_', '-');
  }
}
