package io.sluice.cli.output;

import io.sluice.api.ExpectationResult;
import io.sluice.api.MergeResult;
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
import java.util.StringJoiner;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.TimeUnit;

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
      line(node, "running" + refresh.map(" (%s)"::formatted).orElse(""));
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
      line(node, Figures.count(added.rowsIn()) + " more rows");
    }
    brokenRules(List.of(added), node + ": ");
  }

  @Override
  public void noticed(String node, String text) {
    line(node, "note: " + text);
  }

  @Override
  public void retrying(NodeOutcome.Failed failure, Duration wait) {
    remark(failure.node(), "retrying");
    String problem = failure.error().problem();
    line(failure.node(), "failed, retrying in %d s: %s".formatted(wait.toSeconds(), problem));
  }

  @Override
  public void finished(NodeOutcome outcome) {
    active.remove(outcome.node());
    boolean isFirst = finished.add(outcome.node());
    String count = isFirst ? "[%d/%d] ".formatted(finished.size(), total) : indent();
    screen.line(count + outcome.node() + ": " + stateOf(outcome));
    brokenRules(outcome.writes(), "");
    outcome.writes().forEach(write -> write.merge().ifPresent(this::merged));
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

  private void brokenRules(List<WriteResult> writes, String prefix) {
    for (ExpectationResult rule :
        writes.stream().flatMap(write -> write.expectations().stream()).distinct().toList()) {
      if (rule.failed() > 0) {
        String all = Figures.count(rule.failed() + rule.passed());
        line(
            "%s%s (%s)".formatted(prefix, rule.name(), rule.action()),
            "%s of %s rows failed".formatted(Figures.count(rule.failed()), all));
      }
    }
  }

  private void merged(MergeResult events) {
    StringJoiner counts = new StringJoiner(", ");
    events.counts().forEach((kind, count) -> counts.add(Figures.count(count) + " " + kind));
    line("merged", counts.toString());
  }

  private void line(String subject, String text) {
    screen.line(indent() + subject + ": " + text);
  }

  private void remark(String node, String text) {
    active.computeIfPresent(node, (name, own) -> new Active(own.start(), text));
  }

  private List<String> status() {
    int filled = total == 0 ? 0 : Math.min(BAR, BAR * finished.size() / total);
    String bar = "=".repeat(filled) + " ".repeat(BAR - filled);
    List<String> lines = new ArrayList<>();
    lines.add("[%s] %d of %d nodes".formatted(bar, finished.size(), total));
    long now = System.nanoTime();
    char spinner = "|/-\\".charAt(Math.floorMod(TimeUnit.NANOSECONDS.toMillis(now) / 200, 4));
    active.forEach(
        (node, own) -> {
          long seconds = TimeUnit.NANOSECONDS.toSeconds(now - own.start());
          lines.add("%c %s  %d s  %s".formatted(spinner, node, seconds, own.remark()));
        });
    streaming.forEach(
        (node, rows) ->
            lines.add("~ %s  streaming, %s more rows".formatted(node, Figures.count(rows))));
    return lines;
  }

  private String indent() {
    return " ".repeat("[%d/%d] ".formatted(total, total).length());
  }
}
