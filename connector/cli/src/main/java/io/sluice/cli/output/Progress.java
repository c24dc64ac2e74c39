package io.sluice.cli.output;

import io.sluice.api.WriteResult;
import io.sluice.report.Figures;
import io.sluice.run.NodeOutcome;
import io.sluice.run.RunListener;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;

/** Shows each node as it starts and ends, and on a terminal those that are at work. */
public final class Progress implements RunListener {
  private static final int BAR = 24;

  private final Screen screen;
  private final Map<String, Active> active = new ConcurrentSkipListMap<>();
  private final Map<String, Long> streaming = new ConcurrentSkipListMap<>();
  private final Set<String> finished = ConcurrentHashMap.newKeySet();
  private volatile int total;

  private record Active(long start, String remark) {}

  public Progress(Screen screen) {
    this.screen = screen;
    screen.show(this::status);
  }

  @Override
  public void planned(List<String> nodes) {
    total = nodes.size();
  }

  @Override
  public void started(String node, Optional<String> refresh) {
    active.put(node, new Active(System.nanoTime(), ""));
    if (!screen.isLive() || refresh.isPresent()) {
      screen.line(
          "%s%s: running%s".formatted(indent(), node, refresh.map(" (%s)"::formatted).orElse("")));
    }
  }

  @Override
  public void progressed(String node, WriteResult sum) {
    remark(node, Figures.count(sum.rowsIn()) + " rows");
  }

  @Override
  public void streamed(String node, WriteResult added) {
    streaming.merge(node, added.rowsIn(), Long::sum);
    if (!screen.isLive() && added.rowsIn() > 0) {
      screen.line("%s%s: %s more rows".formatted(indent(), node, Figures.count(added.rowsIn())));
    }
    details(List.of(added), node + ": ");
  }

  @Override
  public void noticed(String node, String text) {
    screen.line("%s%s: note: %s".formatted(indent(), node, text));
  }

  @Override
  public void retrying(NodeOutcome.Failed failure, Duration wait) {
    remark(failure.node(), "retrying");
    screen.line(
        "%s%s: failed, retrying in %d s: %s"
            .formatted(indent(), failure.node(), wait.toSeconds(), failure.error().problem()));
  }

  @Override
  public void finished(NodeOutcome outcome) {
    active.remove(outcome.node());
    boolean isFirst = finished.add(outcome.node());
    screen.line(
        "%s%s: %s"
            .formatted(
                isFirst ? "[%d/%d] ".formatted(finished.size(), total) : indent(),
                outcome.node(),
                stateOf(outcome)));
    details(outcome.writes(), "");
  }

  private static String stateOf(NodeOutcome outcome) {
    if (outcome instanceof NodeOutcome.Done done) {
      return String.format(Locale.ROOT, "done in %.1f s", done.elapsed().toMillis() / 1000.0);
    }
    if (outcome instanceof NodeOutcome.Skipped skipped) {
      return "skipped, because %s failed".formatted(skipped.failedNode());
    }
    if (outcome instanceof NodeOutcome.Waiting waiting) {
      return "no rows yet: " + waiting.reason();
    }
    return outcome instanceof NodeOutcome.Failed failed
        ? "failed with " + failed.error().code()
        : "stopped";
  }

  private void details(List<WriteResult> writes, String prefix) {
    writes.stream()
        .flatMap(write -> write.expectations().stream())
        .filter(rule -> rule.failed() > 0)
        .distinct()
        .forEach(
            rule ->
                screen.line(
                    "%s%s%s (%s): %s of %s rows failed"
                        .formatted(
                            indent(),
                            prefix,
                            rule.name(),
                            rule.action(),
                            Figures.count(rule.failed()),
                            Figures.count(rule.failed() + rule.passed()))));
    if (!prefix.isEmpty()) {
      return;
    }
    writes.stream()
        .flatMap(write -> write.merge().stream())
        .forEach(
            events ->
                screen.line(
                    indent()
                        + events.counts().entrySet().stream()
                            .map(kind -> Figures.count(kind.getValue()) + " " + kind.getKey())
                            .collect(Collectors.joining(", ", "merged: ", ""))));
  }

  private void remark(String node, String text) {
    active.computeIfPresent(node, (name, own) -> new Active(own.start(), text));
  }

  private List<String> status() {
    int filled = total == 0 ? 0 : Math.min(BAR, BAR * finished.size() / total);
    List<String> lines =
        new ArrayList<>(
            List.of(
                "[%s%s] %d of %d nodes"
                    .formatted(
                        "=".repeat(filled), " ".repeat(BAR - filled), finished.size(), total)));
    long now = System.nanoTime();
    active.forEach(
        (node, own) ->
            lines.add(
                "%c %s  %d s  %s"
                    .formatted(
                        "|/-\\".charAt(Math.floorMod(TimeUnit.NANOSECONDS.toMillis(now) / 200, 4)),
                        node,
                        TimeUnit.NANOSECONDS.toSeconds(now - own.start()),
                        own.remark())));
    streaming.forEach(
        (node, rows) ->
            lines.add("~ %s  streaming, %s more rows".formatted(node, Figures.count(rows))));
    return lines;
  }

  private String indent() {
    return " ".repeat("[%d/%d] ".formatted(total, total).length());
  }
}
