package io.sluice.storage;

import java.time.Instant;
import java.util.concurrent.ThreadLocalRandom;

/** Ids of stored state that tell its age, since object stores date no folders. */
public final class TimedIds {
  private static final int RANDOM_BITS = 20;

  private TimedIds() {}

  public static long next() {
    return firstAt(Instant.now()) | ThreadLocalRandom.current().nextInt(1 << RANDOM_BITS);
  }

  /** Without random bits, so that no other of that millisecond comes before it. */
  public static long firstAt(Instant time) {
    return time.toEpochMilli() << RANDOM_BITS;
  }

  public static Instant timeOf(long id) {
    return Instant.ofEpochMilli(id >> RANDOM_BITS);
  }
}
