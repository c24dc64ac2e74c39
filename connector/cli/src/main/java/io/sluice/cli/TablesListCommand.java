package io.sluice.cli;

import io.sluice.cli.output.OutputFormat;
import io.sluice.cli.output.TablesReport;
import io.sluice.pipeline.PipelineSpec;
import io.sluice.run.tables.TableListing;
import org.apache.spark.sql.SparkSession;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Option;

/** {@code sluice tables list}. */
@Command(
    name = "list",
    description = "Show each table's owner, state, rows, size and last change. The default.",
    footer = {"%nExample:", "  sluice tables list shop --format json"})
final class TablesListCommand extends PipelineCommand {
  @Option(names = "--format", paramLabel = "FORMAT", description = "text (the default), or json.")
  OutputFormat format = OutputFormat.TEXT;

  @Override
  public Integer call() {
    PipelineSpec pipeline = arguments.load();
    return withSpark(pipeline, false, session -> list(session, pipeline));
  }

  int list(SparkSession session, PipelineSpec pipeline) {
    TableListing listing = new TableListing(session, pipeline);
    new TablesReport(pipeline.name(), listing.tables(), listing.orphans()).print(format, out());
    return ExitCode.OK;
  }
}
