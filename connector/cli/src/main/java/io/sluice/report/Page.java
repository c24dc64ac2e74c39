package io.sluice.report;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.Optional;
import org.apache.commons.codec.digest.DigestUtils;

/**
 * The report's document.
 *
 * @param updates those to list, newest first
 * @param rejects empty unless values of rows may be shown
 */
record Page(ReportModel model, List<RunRecord> updates, Optional<List<Sample>> rejects) {
  private static final String STYLE = resource("report.css");
  private static final String SCRIPT = resource("report.js");

  /** The page's own style and script may run, and nothing else may run or load. */
  private static final String POLICY =
      "default-src 'none'; style-src '%s'; script-src '%s'; base-uri 'none'; form-action 'none'"
          .formatted(hashOf(STYLE), hashOf(SCRIPT));

  String render() {
    Html html =
        new Html().open("html", "lang", "en").open("head").empty("meta", "charset", "utf-8");
    html.empty("meta", "http-equiv", "Content-Security-Policy", "content", POLICY);
    html.empty("meta", "name", "viewport", "content", "width=device-width, initial-scale=1");
    RunRecord run = model.run();
    html.element(
        "title",
        "%s: run %s, %s".formatted(model.flow().pipeline(), run.shortId(), run.status().label()));
    html.resource("style", STYLE).close().open("body");

    Summary summary = new Summary(model, html);
    RuleSection rules = new RuleSection(model, html);
    List<String> parts =
        new ArrayList<>(List.of("Errors", "Lineage", "Nodes", "Rules", "Quarantine", "Runs"));
    parts.removeIf(
        part ->
            (part.equals("Errors") && !summary.hasErrors())
                || (part.equals("Rules") && rules.isEmpty())
                || (part.equals("Quarantine") && !hasRejects()));
    navigation(html, parts);
    html.open("main");
    summary.heading(updates);
    if (summary.hasErrors()) {
      summary.errors(rejects.isPresent());
    }
    new GraphSection(model, html).write(rejects.isPresent());
    new NodeSection(model, html).write();
    if (!rules.isEmpty()) {
      rules.write();
    }
    if (hasRejects()) {
      rejects(html);
    }
    runs(html);
    return Report.DOCTYPE + html.close().resource("script", SCRIPT).close().close() + "\n";
  }

  private void navigation(Html html, List<String> parts) {
    html.open("nav", "aria-label", "Report").element("strong", "Sluice");
    parts.forEach(part -> html.element("a", part, "href", "#" + part.toLowerCase(Locale.ROOT)));
    html.open("div", "class", "scripted").element("output", "", "id", "found", "class", "muted");
    html.empty("input")
        .with("id", "find")
        .with("type", "search")
        .with("placeholder", "Find a node or rule  ( / )")
        .with("aria-label", "Find a node or rule");
    html.element("button", "Theme", "id", "theme", "aria-label", "Switch between light and dark")
        .close()
        .close();
  }

  private boolean hasRejects() {
    return rejects.isPresent()
        || model.flow().vertices().stream()
            .anyMatch(vertex -> vertex.kind() == Dataflow.Kind.QUARANTINE);
  }

  private void rejects(Html html) {
    String explanation =
        "The newest rows that each node has in quarantine now, from whichever run.";
    if (rejects.isEmpty()) {
      explanation =
          "This report holds no rows. Write it with --samples 10 to see those in quarantine.";
    } else if (rejects.get().isEmpty()) {
      explanation = "No quarantine holds a row.";
    }
    html.section("quarantine", "Quarantined rows", explanation);
    for (Sample sample : rejects.orElse(List.of())) {
      html.open("div", "class", "sample", "data-name", sample.node() + " " + sample.table());
      model
          .link(html.open("h3"), sample.node())
          .element("span", "in " + sample.table(), "class", "muted")
          .close();
      sample
          .problem()
          .ifPresentOrElse(
              problem -> html.element("p", problem, "class", "notice"), () -> rows(html, sample));
      html.close();
    }
    html.close();
  }

  private static void rows(Html html, Sample sample) {
    html.openHeadings("Quarantined rows of " + sample.node());
    sample.columns().forEach(column -> html.element("th", column, "scope", "col"));
    html.close().close().open("tbody");
    for (List<Optional<String>> row : sample.rows()) {
      html.open("tr");
      row.forEach(
          cell -> html.element("td", cell.orElse("NULL"), "class", cell.isEmpty() ? "null" : ""));
      html.close();
    }
    html.closeTable();
  }

  private void runs(Html html) {
    html.section("runs", "Runs", "The latest first, with resets and replays.");
    html.table(
        "Runs",
        "Run",
        "Started (UTC)",
        "Command",
        "Status",
        "#Duration",
        "#Rows in",
        "#Written",
        "#Quarantined",
        "#Dropped",
        "Nodes");
    for (RunRecord run : updates) {
      html.open("tr", "aria-current", run.id().equals(model.run().id()) ? "true" : "");
      html.element("th", run.shortId(), "scope", "row", "class", "name")
          .element("td", Figures.time(run.start()))
          .element("td", run.kind());
      html.open("td")
          .status(run.status())
          .close()
          .numbers(List.of(Figures.duration(run.duration())));
      html.numbers(Figures.counts(run.rows())).element("td", run.tally()).close();
    }
    html.closeTable().close();
  }

  /** A browser hashes the text after it has made all line ends alike. */
  private static String resource(String name) {
    try (InputStream stream = Objects.requireNonNull(Page.class.getResourceAsStream(name), name)) {
      return new String(stream.readAllBytes(), StandardCharsets.UTF_8).replace("\r\n", "\n");
    } catch (IOException failure) {
      throw new UncheckedIOException(failure);
    }
  }

  private static String hashOf(String content) {
    return "sha256-" + Base64.getEncoder().encodeToString(DigestUtils.sha256(content));
  }
}
