package io.sluice.cli.output;

import io.sluice.report.Texts;
import io.sluice.run.fixture.DiffLine;
import io.sluice.run.fixture.Finding;
import io.sluice.run.fixture.FixtureResult;
import io.sluice.run.fixture.FixtureStatus;
import io.sluice.run.fixture.RowDiff;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.stream.Stream;

/** The results of fixtures, for a terminal. */
public final class FixtureReport {
  private static final int MOST_ROWS = 50;

  private FixtureReport() {}

  public static void print(FixtureResult result, PrintWriter out) {
    String verdict =
        switch (result.status()) {
          case PASSED -> "ok";
          case FAILED -> "FAILED";
          case INVALID -> "ERROR";
        };
    out.printf(
        Locale.ROOT,
        "%-6s  %s (%.1f s)%n",
        verdict,
        Texts.visible(result.fixture().node() + ": " + result.fixture().name()),
        seconds(result.duration()));
    details(result).forEach(line -> out.println("    " + line));
    result.notices().forEach(notice -> out.println("    note: " + Texts.visible(notice)));
    out.flush();
  }

  public static String summary(List<FixtureResult> results) {
    long invalid = count(results, FixtureStatus.INVALID);
    return "%d passed, %d failed%s."
        .formatted(
            count(results, FixtureStatus.PASSED),
            count(results, FixtureStatus.FAILED),
            invalid == 0 ? "" : ", %d could not run".formatted(invalid));
  }

  public static long count(List<FixtureResult> results, FixtureStatus status) {
    return results.stream().filter(result -> result.status() == status).count();
  }

  static double seconds(Duration duration) {
    return duration.toMillis() / 1000.0;
  }

  /** What is not as expected, in lines without control characters. */
  static List<String> details(FixtureResult result) {
    List<String> lines = new ArrayList<>();
    for (Finding finding : result.findings()) {
      finding.message().lines().map(Texts::visible).forEach(lines::add);
      finding.rows().ifPresent(diff -> table(diff).forEach(line -> lines.add("  " + line)));
    }
    return lines;
  }

  private static List<String> table(RowDiff diff) {
    TextTable table = new TextTable(framed("", diff.columns(), ""), Set.of());
    for (DiffLine line : diff.lines().subList(0, Math.min(MOST_ROWS, diff.lines().size()))) {
      List<String> remarks = new ArrayList<>();
      if (line.times() > 1) {
        remarks.add(line.times() + " times");
      }
      if (!line.changed().isEmpty()) {
        remarks.add("differs in " + String.join(", ", line.changed()));
      }
      table.add(
          framed(
              line.isMissing() ? "-" : "+",
              line.cells(),
              remarks.isEmpty() ? "" : "(" + String.join("; ", remarks) + ")"));
    }
    StringWriter text = new StringWriter();
    table.print(new PrintWriter(text));
    List<String> lines = new ArrayList<>(text.toString().lines().toList());
    lines.remove(1); // The rule under the headings would look like a missing row.
    if (diff.lines().size() > MOST_ROWS) {
      lines.add("... and %d more".formatted(diff.lines().size() - MOST_ROWS));
    }
    return lines;
  }

  private static List<String> framed(String first, List<String> cells, String last) {
    return Stream.of(List.of(first), cells, List.of(last)).flatMap(List::stream).toList();
  }
}
