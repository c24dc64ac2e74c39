package io.sluice.report;

/** The part of a node's panel with its query, its edits and what it read. */
record TracePanel(Html html, boolean showsRows) {
  void write(NodeTrace trace) {
    if (trace.isEmpty()) {
      return;
    }
    html.open("div", "class", "columns trace").open("div").open("h4").text("Query");
    trace
        .comparison()
        .ifPresent(
            known ->
                html.element(
                    "span", known.text(), "class", known.hasChanged() ? "changed" : "muted"));
    html.close().open("dl");
    for (NodeTrace.Part part : trace.query()) {
      html.element("dt", part.title()).open("dd").open("pre", "tabindex", 0);
      Texts.lines(part.text()).forEach(line -> html.element("span", line));
      html.close().close();
    }
    trace.edits().forEach(edit -> html.element("dt", "edit").element("dd", edit));
    html.close().close();
    if (!trace.inputs().isEmpty()) {
      html.open("div").element("h4", "Read in this run").open("ul");
      trace.inputs().forEach(this::input);
      html.close().close();
    }
    html.close();
  }

  private void input(NodeInput input) {
    html.open("li");
    if (input.paths().isEmpty()) {
      heading(input);
    } else {
      html.open("details").open("summary");
      heading(input);
      html.close().open("pre", "tabindex", 0);
      input.paths().forEach(path -> html.element("span", shown(path)));
      if (input.morePaths() > 0) {
        html.element("span", "and %s more".formatted(Figures.count(input.morePaths())));
      }
      html.close().close();
    }
    html.close();
  }

  private void heading(NodeInput input) {
    html.element("span", shown(input.name()), "class", "name")
        .element("span", " " + input.extent(), "class", "muted");
  }

  private String shown(String path) {
    return showsRows ? path : RowValues.withoutPartitions(path);
  }
}
