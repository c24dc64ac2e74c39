package io.sluice.cli;

import io.sluice.cli.output.UsageException;
import io.sluice.pipeline.PipelineSpec;
import io.sluice.report.Texts;
import io.sluice.run.RunListener;
import io.sluice.run.RunOptions;
import io.sluice.run.command.PipelineRunner;
import io.sluice.run.tables.TableCommands;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.apache.spark.sql.SparkSession;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** The subcommands of {@code sluice tables} that change something. */
abstract class TablesChangeCommand extends PipelineCommand {
  private static final String TABLES = "Names as 'tables' lists them, or paths.";
  private static final String WRITER = "Of a shared table, only this writer's rows.";

  abstract void change(TableCommands tables);

  /** Refuses bad usage, before Spark starts. */
  void check(PipelineSpec pipeline) {
    requireRun(pipeline);
  }

  @Override
  public Integer call() {
    PipelineSpec pipeline = arguments.load();
    check(pipeline);
    return withSpark(pipeline, true, session -> run(session, pipeline));
  }

  int run(SparkSession session, PipelineSpec pipeline) {
    RunListener printer =
        new RunListener() {
          @Override
          public void noticed(String node, String text) {
            out().println(Texts.visible(text));
            out().flush();
          }
        };
    new PipelineRunner(session, pipeline)
        .changeTables(command.name(), RunOptions.defaults().listener(printer), this::change);
    return ExitCode.OK;
  }

  /** {@code sluice tables adopt}. */
  @Command(
      name = "adopt",
      description = "Make this pipeline the owner, with the former one's checkpoints and state.",
      footer = {
        "%nExamples:",
        "  sluice tables adopt shop orders",
        "  sluice tables adopt shop --all"
      })
  static final class Adopt extends TablesChangeCommand {
    @Parameters(index = "1..*", paramLabel = "TABLE", description = TABLES)
    List<String> names = new ArrayList<>();

    @Option(names = "--all", description = "All that it writes, as after renaming the pipeline.")
    boolean takesAll;

    @Override
    void check(PipelineSpec pipeline) {
      if (takesAll != names.isEmpty()) {
        throw new UsageException("Name the tables to adopt, or give --all, but not both.");
      }
    }

    @Override
    void change(TableCommands tables) {
      tables.adopt(names);
    }
  }

  /** {@code sluice tables release}. */
  @Command(
      name = "release",
      description = "Keep a table, without an owner. Nodes may then read it.",
      footer = {"%nExample:", "  sluice tables release shop daily"})
  static final class Release extends TablesChangeCommand {
    @Parameters(index = "1..*", arity = "1..*", paramLabel = "TABLE", description = TABLES)
    List<String> names = new ArrayList<>();

    @Option(names = "--writer", paramLabel = "ID", description = WRITER)
    @Nullable String writer;

    @Override
    void change(TableCommands tables) {
      tables.release(names, Optional.ofNullable(writer));
    }
  }

  /** {@code sluice tables drop}. */
  @Command(
      name = "drop",
      description = "Delete an orphan, with its quarantine, checkpoint and state.",
      footer = {"%nExample:", "  sluice tables drop shop daily"})
  static final class Drop extends TablesChangeCommand {
    @Parameters(index = "1..*", arity = "1..*", paramLabel = "TABLE", description = TABLES)
    List<String> names = new ArrayList<>();

    @Option(names = "--writer", paramLabel = "ID", description = WRITER)
    @Nullable String writer;

    @Override
    void change(TableCommands tables) {
      tables.drop(names, Optional.ofNullable(writer));
    }
  }

  /** {@code sluice tables rename}. */
  @Command(
      name = "rename",
      description = "Move a table and its state to the name that the definition now gives it.",
      footer = {"%nExample:", "  sluice tables rename shop daily by_day"})
  static final class Rename extends TablesChangeCommand {
    @Parameters(index = "1", paramLabel = "OLD", description = "The table or flow as it was named.")
    String from = "";

    @Parameters(index = "2", paramLabel = "NEW", description = "Its name in the definition.")
    String to = "";

    @Override
    void change(TableCommands tables) {
      tables.rename(from, to);
    }
  }
}
