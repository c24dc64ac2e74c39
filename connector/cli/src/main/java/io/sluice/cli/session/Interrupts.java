package io.sluice.cli.session;

import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;

/** Lets a command end its work before the shutdown hooks stop Spark under it. */
public final class Interrupts {
  private Interrupts() {}

  /** On the first Ctrl-C or SIGTERM. A second one ends the process as usual. */
  public static void onFirst(Runnable action) {
    AtomicBoolean seen = new AtomicBoolean();
    for (String signal : List.of("INT", "TERM")) {
      org.apache.spark.util.SignalUtils.register(
          signal,
          () -> {
            boolean isFirst = !seen.getAndSet(true);
            if (isFirst) {
              action.run();
            }
            return isFirst;
          });
    }
  }
}
