package io.sluice.run.event;

import io.sluice.error.Refusals;
import io.sluice.pipeline.EventHook;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.Consumer;

/** Passes an update's events to a hook on a thread of its own, so that it holds no node up. */
final class HookFeed implements AutoCloseable {
  private final ExecutorService thread =
      Executors.newSingleThreadExecutor(
          work -> {
            Thread own = new Thread(work, "sluice-hooks");
            own.setDaemon(true);
            return own;
          });
  private final EventHook hook;
  private final Consumer<String> onLoss;
  private boolean isBroken;

  HookFeed(EventHook hook, Consumer<String> onLoss) {
    this.hook = hook;
    this.onLoss = onLoss;
  }

  void add(LoggedEvent event) {
    if (!thread.isShutdown()) {
      thread.execute(() -> attempt(() -> hook.hear(event.toJson())));
    }
  }

  @Override
  public void close() {
    CompletableFuture<Void> last = CompletableFuture.runAsync(() -> attempt(hook::finish), thread);
    thread.shutdown();
    last.join();
  }

  /** A hook that ends its process would otherwise end each new one too. */
  private void attempt(Runnable call) {
    try {
      if (!isBroken) {
        call.run();
      }
    } catch (RuntimeException failure) {
      isBroken = true;
      onLoss.accept("the event hooks get no more events of this run: " + Refusals.reason(failure));
    }
  }
}
