package io.sluice.cli;

import io.sluice.cli.output.RowPrinter;
import io.sluice.cli.session.SparkLog;
import io.sluice.error.ErrorCode;
import io.sluice.error.PipelineException;
import io.sluice.pipeline.PipelineSpec;
import io.sluice.run.exec.PipelineQuery;
import io.sluice.run.source.Failures;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.regex.Pattern;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.spark.sql.SparkSession;
import org.slf4j.LoggerFactory;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** {@code sluice sql}. */
@Command(
    name = "sql",
    description = "Query what a pipeline has written.",
    footer = {"%nExample:", "  sluice sql shop \"SELECT * FROM event_log ORDER BY timestamp\""})
final class SqlCommand extends PipelineCommand {
  private static final Pattern MAY_CREATE = Pattern.compile("(?i)\\bcreate\\b");

  @Parameters(
      index = "1",
      paramLabel = "QUERY",
      description = "Spark SQL, in which nodes, tables and event_log are visible by name.")
  String query = "";

  @Option(
      names = "--format",
      paramLabel = "FORMAT",
      description = "table (the default), csv, or json with one object a line.")
  RowPrinter.Format format = RowPrinter.Format.TABLE;

  @Override
  public Integer call() {
    PipelineSpec pipeline = arguments.load();
    // The root may be mistyped, so only a statement that needs Spark's warehouse there starts one.
    boolean usesRoot =
        Files.isDirectory(pipeline.root().system()) || MAY_CREATE.matcher(query).find();
    return withSpark(pipeline, usesRoot, session -> query(session, pipeline));
  }

  /** Before any run, a query may still read sources, or make the tables that the run needs. */
  int query(SparkSession session, PipelineSpec pipeline) {
    try {
      new RowPrinter(out(), err()).print(new PipelineQuery(session, pipeline).sql(query), format);
      return ExitCode.OK;
    } catch (Exception failure) { // Spark throws checked exceptions without declaring them.
      if (lacksTable(failure) && !hasRun(pipeline)) {
        throw notRun(pipeline);
      }
      LoggerFactory.getLogger(SqlCommand.class).error("The query failed", failure);
      Path log = SparkLog.fileOf(pipeline);
      String remedy = Files.exists(log) ? "The stack trace is in " + log : "Correct the query.";
      throw Failures.shown(failure, remedy, pipeline);
    }
  }

  private static boolean lacksTable(Exception failure) {
    return ExceptionUtils.getThrowableList(failure).stream()
        .anyMatch(
            cause ->
                cause instanceof PipelineException own && own.code() == ErrorCode.TARGET_MISSING);
  }
}
