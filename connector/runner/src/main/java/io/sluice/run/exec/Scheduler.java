package io.sluice.run.exec;

import io.sluice.pipeline.Graph;
import io.sluice.run.NodeOutcome;
import io.sluice.run.update.Update;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.Function;

/** Runs nodes in parallel, each after those that it needs. A failure skips the nodes below it. */
public final class Scheduler {
  private final Update update;
  private final Set<String> chosen;
  private final Function<String, NodeOutcome> work;
  private final Map<String, NodeOutcome> outcomes = new ConcurrentHashMap<>();

  private Scheduler(Update update, List<String> nodes, Function<String, NodeOutcome> work) {
    this.update = update;
    this.chosen = Set.copyOf(nodes);
    this.work = work;
  }

  /** The outcomes, in the order of the nodes. Interrupting the caller stops the run. */
  public static List<NodeOutcome> run(
      Update update, List<String> nodes, Function<String, NodeOutcome> work) {
    Scheduler scheduler = new Scheduler(update, nodes, work);
    scheduler.runAll();
    return nodes.stream()
        .map(name -> Objects.requireNonNull(scheduler.outcomes.get(name)))
        .toList();
  }

  private void runAll() {
    Graph graph = update.pipeline().graph();
    ExecutorService threads =
        Executors.newFixedThreadPool(
            update.settings().parallelism(), task -> new Thread(task, "sluice-node"));
    try {
      // Each gives the failed node at or above it. One that is not chosen only keeps the order.
      Map<String, CompletableFuture<Optional<String>>> ends = new HashMap<>();
      for (String name : graph.order()) {
        List<CompletableFuture<Optional<String>>> above =
            graph.upstreamOf(name).stream().map(ends::get).toList();
        ends.put(
            name,
            CompletableFuture.allOf(above.toArray(CompletableFuture<?>[]::new))
                .thenApplyAsync(
                    all ->
                        visit(name, above.stream().flatMap(end -> end.join().stream()).findFirst()),
                    threads));
      }
      await(CompletableFuture.allOf(ends.values().toArray(CompletableFuture<?>[]::new)));
    } finally {
      threads.shutdown();
    }
  }

  private Optional<String> visit(String name, Optional<String> failedAbove) {
    if (!chosen.contains(name)) {
      return failedAbove;
    }
    NodeOutcome outcome;
    if (failedAbove.isPresent()) {
      outcome = new NodeOutcome.Skipped(name, failedAbove.get());
    } else if (update.stop().isRaised()) {
      outcome = new NodeOutcome.Stopped(name, List.of());
    } else {
      update.stop().watchJobsOf(name);
      outcome = work.apply(name);
    }
    outcomes.put(name, outcome);
    update.listener().finished(outcome);
    return outcome instanceof NodeOutcome.Failed ? Optional.of(name) : failedAbove;
  }

  private void await(CompletableFuture<Void> all) {
    try {
      all.get();
    } catch (InterruptedException interrupted) {
      update.stop().raise();
      all.join();
      Thread.currentThread().interrupt();
    } catch (ExecutionException fatal) {
      throw new IllegalStateException("A node's thread died", fatal.getCause());
    }
  }
}
