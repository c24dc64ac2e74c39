package io.sluice.cli;

import io.sluice.cli.output.Amounts;
import io.sluice.cli.output.MaintenanceReport;
import io.sluice.cli.output.OutputFormat;
import io.sluice.cli.output.UsageException;
import io.sluice.maintenance.MaintenancePolicy;
import io.sluice.pipeline.PipelineSpec;
import io.sluice.report.Texts;
import io.sluice.run.RunOptions;
import io.sluice.run.maintain.Maintenance;
import io.sluice.run.source.Failures;
import java.io.PrintWriter;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.spark.sql.SparkSession;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Option;

/** {@code sluice maintain}. */
@Command(
    name = "maintain",
    description =
        "Compact and vacuum the pipeline's tables, and remove the files of writes that died.",
    footer = {
      "%nAn AGE is a whole number with s, m, h, d or w.",
      "%nExample:",
      "  sluice maintain shop --dry-run",
      "  sluice maintain shop --select orders --retain 14d --prune-cdc 90d"
    })
final class MaintainCommand extends PipelineCommand {
  private static final String CONSENT = "--allow-short-retention";

  @Option(names = "--dry-run", description = "Show what would happen, and change nothing.")
  boolean isDryRun;

  @Option(
      names = "--select",
      paramLabel = "NODES",
      split = ",",
      description =
          "Only the tables of a node, task or tag; *x adds what is above it, x* what is below."
              + " Default: all, and the event log.")
  List<String> selects = new ArrayList<>();

  @Option(
      names = "--retain",
      paramLabel = "AGE",
      converter = Amounts.Age.class,
      description =
          "Keep the files that a table removed more recently. Default: the table's"
              + " delta.deletedFileRetentionDuration, or 7d.")
  @Nullable Duration retention;

  @Option(
      names = "--abandoned-after",
      paramLabel = "AGE",
      converter = Amounts.Age.class,
      description = "Take a write that has been idle for this long for dead. Default: 7d.")
  Duration abandonedAfter = MaintenancePolicy.SAFE_AGE;

  @Option(
      names = CONSENT,
      description = "Accept a --retain or --abandoned-after under its default.")
  boolean allowsShortRetention;

  @Option(
      names = "--prune-cdc",
      paramLabel = "AGE",
      converter = Amounts.Age.class,
      description =
          "Forget the CDC state of keys that no merge has changed for this long. A late event can"
              + " then bring a deleted key back. Default: keep it.")
  @Nullable Duration stateAge;

  @Option(
      names = "--file-size",
      paramLabel = "SIZE",
      converter = Amounts.Size.class,
      description = "The size that compaction aims for. Default: 256MB.")
  long fileBytes = 256L << 20;

  @Option(names = "--format", paramLabel = "FORMAT", description = "text (the default) or json.")
  OutputFormat format = OutputFormat.TEXT;

  @Override
  public Integer call() {
    PipelineSpec pipeline = arguments.load();
    RunOptions options = check(pipeline);
    return withSpark(pipeline, !isDryRun, session -> maintain(session, pipeline, options));
  }

  /** Refuses what needs no Spark to be seen. */
  RunOptions check(PipelineSpec pipeline) {
    RunOptions options = SelectionArguments.checked(pipeline, arguments, selects);
    if (!allowsShortRetention && abandonedAfter.compareTo(MaintenancePolicy.SAFE_AGE) < 0) {
      throw new UsageException(
          "--abandoned-after is under %s, so a write that is still running could lose its files. If none runs that long, add %s."
              .formatted(Amounts.age(MaintenancePolicy.SAFE_AGE), CONSENT));
    }
    requireRun(pipeline);
    return options;
  }

  int maintain(SparkSession session, PipelineSpec pipeline, RunOptions options) {
    PrintWriter err = err();
    MaintenancePolicy policy =
        new MaintenancePolicy(
            Instant.now(),
            Optional.ofNullable(retention),
            allowsShortRetention,
            abandonedAfter,
            Optional.ofNullable(stateAge),
            fileBytes,
            isDryRun);
    Maintenance maintenance = new Maintenance(session, pipeline, options, policy);
    Map<String, Duration> limits = maintenance.brokenLimits();
    if (!limits.isEmpty()) {
      Map.Entry<String, Duration> table =
          Collections.max(limits.entrySet(), Map.Entry.comparingByValue());
      throw new UsageException(
          "--retain is under the %s for which %s keeps its removed files, so queries, time travel and other jobs' streams could break. Retain that much, or add %s."
              .formatted(
                  Amounts.age(table.getValue()),
                  Failures.hide(table.getKey(), pipeline.secrets()),
                  CONSENT));
    }
    String verb = isDryRun ? "Examining " : "Maintaining ";
    List<Maintenance.Outcome> outcomes =
        maintenance.run(name -> err.println(verb + Texts.visible(name)));
    MaintenanceReport report = new MaintenanceReport(pipeline, outcomes, isDryRun);
    report.print(format, out(), err);
    return report.succeeded() ? ExitCode.OK : ExitCode.SOFTWARE;
  }
}
