package io.sluice.report;

import io.sluice.api.RescueResult;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;

/** The top of the report: how the run went, and what went wrong. */
record Summary(ReportModel model, Html html) {
  /** Takes the latest updates, newest first. */
  void heading(List<RunRecord> updates) {
    RunRecord run = model.run();
    html.open("header")
        .open("h1")
        .element("span", model.flow().pipeline())
        .status(run.status())
        .close();
    html.open("p", "class", "muted")
        .text("Run ")
        .element("span", run.shortId(), "class", "name", "title", run.id());
    String kind = run.kind().equals("run") ? "" : " (" + run.kind() + ")";
    String nodes =
        run.selection().isEmpty() ? "" : ", selecting " + String.join(", ", run.selection());
    html.text("%s, started %s UTC%s".formatted(kind, Figures.time(run.start()), nodes)).close();
    notices(updates).forEach(notice -> html.element("p", notice, "class", "notice"));

    List<String> rows = Figures.counts(run.rows());
    List<NodeRecord.Rule> rules =
        run.nodes().stream().flatMap(node -> node.rules().stream()).toList();
    html.open("dl", "class", "tiles");
    List<Status> states = run.nodes().stream().map(NodeRecord::status).distinct().toList();
    tile(
        "Nodes",
        Figures.count(run.nodes().size()),
        states.size() == 1 ? states.get(0).label() : run.tally());
    tile(
        "Duration",
        Figures.duration(run.duration()),
        run.status() == Status.KILLED ? "to its last event" : "");
    tile("Rows written", rows.get(1), run.rows().isEmpty() ? "" : "of " + rows.get(0) + " in");
    tile("Quarantined", rows.get(2), "");
    tile("Dropped", rows.get(3), "");
    RescueResult rescued = run.rows().map(NodeRecord.Rows::rescued).orElse(RescueResult.NONE);
    if (!rescued.equals(RescueResult.NONE)) {
      tile(
          "Values rescued",
          Figures.count(rescued.values().values().stream().mapToLong(Long::longValue).sum()),
          Figures.plural(rescued.unparsableRecords(), "unparsable record"));
    }
    tile(
        "Rules broken",
        Figures.count(rules.stream().filter(NodeRecord.Rule::isBroken).count()),
        "of " + Figures.count(rules.size()));
    html.close().close();
  }

  boolean hasErrors() {
    return model.run().error().isPresent()
        || model.run().nodes().stream().anyMatch(node -> !node.errors().isEmpty());
  }

  void errors(boolean showsRows) {
    html.open("section", "id", "errors", "aria-label", "Errors").element("h2", "Errors");
    model.run().error().ifPresent(error -> error(Optional.empty(), error, showsRows));
    for (boolean wasRetried : List.of(false, true)) {
      for (NodeRecord node : model.run().nodes()) {
        node.errors().stream()
            .filter(error -> error.wasRetried() == wasRetried)
            .forEach(error -> error(Optional.of(node.name()), error, showsRows));
      }
    }
    html.close();
  }

  private List<String> notices(List<RunRecord> updates) {
    RunRecord run = model.run();
    List<String> notices = new ArrayList<>();
    if (run.status() == Status.RUNNING) {
      notices.add(
          "This run was still under way at %s UTC. Write the report again to see more."
              .formatted(Figures.time(run.end())));
    } else if (run.status() == Status.KILLED) {
      notices.add(
          "This run's process ended without a result. A node that was at work may have committed"
              + " rows that are not counted here.");
    }
    String later =
        updates.stream()
            .takeWhile(update -> !update.id().equals(run.id()))
            .map(RunRecord::cause)
            .distinct()
            .collect(Collectors.joining(", "));
    if (!later.isEmpty()) {
      notices.add("The tables may have changed since this run, by: %s.".formatted(later));
    }
    notices.addAll(run.notes());
    return notices;
  }

  private void tile(String title, String figure, String remark) {
    html.open("div", "class", "card")
        .element("dt", title)
        .open("dd")
        .element("b", figure)
        .element("span", remark, "class", "muted")
        .close()
        .close();
  }

  private void error(Optional<String> node, RunError error, boolean showsRows) {
    html.open("div")
        .with("class", error.wasRetried() ? "card error retried" : "card error")
        .with("data-name", node.orElse(""))
        .open("h3");
    node.ifPresentOrElse(name -> model.link(html, name), () -> html.element("span", "The run"));
    html.element("code", error.code());
    html.element(
            "span",
            error.wasRetried() ? "an attempt that was retried" : error.location().orElse(""))
        .with("class", "muted")
        .close();
    String problem = showsRows ? error.problem() : RowValues.without(error);
    html.open("p").text(problem);
    if (!problem.equals(error.problem())) {
      html.element("em", " Values of rows are left out; --samples shows them.", "class", "muted");
    }
    html.close().element("p", error.remedy(), "class", "muted").close();
  }
}
