package io.sluice.storage;

import io.sluice.error.ErrorCode;
import java.util.Optional;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.IntFunction;

/** Repeats a commit to a table or folder after each lost race. */
public final class CommitLoop {
  private static final int ATTEMPTS = 100;

  private CommitLoop() {}

  /** An attempt gets its number, from 1, and gives nothing if a rival committed first. */
  public static <T> T run(TargetLocation place, IntFunction<Optional<T>> attempt) {
    for (int number = 1; number <= ATTEMPTS; number++) {
      Optional<T> outcome = attempt.apply(number);
      if (outcome.isPresent()) {
        return outcome.get();
      }
      // Random, so that writers in other processes fall out of step.
      long pause = ThreadLocalRandom.current().nextLong(Math.min(10L * number, 250));
      place.get(
          () -> {
            Thread.sleep(pause);
            return pause;
          });
    }
    throw place.refusal(
        ErrorCode.COMMIT_CONTENDED,
        "other writers committed first %d times in a row".formatted(ATTEMPTS),
        "The write changed nothing. Repeat it, or let fewer writers commit at once.");
  }
}
