package io.sluice.cli;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.sluice.cli.output.OutputFormat;
import io.sluice.error.DefinitionException;
import io.sluice.error.Location;
import io.sluice.pipeline.PipelineSpec;
import io.sluice.report.Texts;
import io.sluice.stored.Json;
import java.io.PrintWriter;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** {@code sluice validate}. */
@Command(
    name = "validate",
    description =
        "Report every error in the definition. It runs Python files, and starts Spark only for"
            + " them.",
    footer = {"%nExample:", "  sluice validate shop --var day=2024-01-31"})
final class ValidateCommand extends PipelineCommand {
  @Mixin SelectionArguments selection = new SelectionArguments();

  @Option(
      names = "--format",
      paramLabel = "FORMAT",
      description = "text (the default), or json: one object with the errors and notices.")
  OutputFormat format = OutputFormat.TEXT;

  @Override
  public Integer call() {
    PrintWriter out = out();
    if (format == OutputFormat.JSON) {
      return printJson(out);
    }
    PipelineSpec pipeline = load();
    printNotices(pipeline.notices());
    int nodes = pipeline.nodes().size();
    out.printf(
        "%s is valid: %d %s.%n",
        Texts.visible(pipeline.name()), nodes, nodes == 1 ? "node" : "nodes");
    return ExitCode.OK;
  }

  private PipelineSpec load() {
    PipelineSpec pipeline = arguments.load();
    selection.options(pipeline, arguments, SelectionArguments.Refresh.FULL, true);
    return pipeline;
  }

  private int printJson(PrintWriter out) {
    ObjectNode json = Json.object().put("valid", true);
    ArrayNode errors = json.putArray("errors");
    ArrayNode notices = json.putArray("notices");
    try {
      load()
          .notices()
          .forEach(notice -> at(notices, notice.location()).put("message", notice.text()));
    } catch (DefinitionException invalid) {
      json.put("valid", false);
      for (DefinitionException.Problem problem : invalid.problems()) {
        at(errors, new Location(problem.file(), problem.line()))
            .put("code", problem.code().name())
            .put("message", problem.description())
            .put("remedy", problem.remedy());
      }
    }
    out.println(json);
    return errors.isEmpty() ? ExitCode.OK : ExitCode.USAGE;
  }

  private static ObjectNode at(ArrayNode list, Location location) {
    return list.addObject().put("file", location.file()).put("line", location.line());
  }
}
