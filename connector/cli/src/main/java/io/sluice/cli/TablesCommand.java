package io.sluice.cli;

import java.util.Map;
import java.util.Stack;
import picocli.CommandLine.Command;
import picocli.CommandLine.IParameterPreprocessor;
import picocli.CommandLine.Model.ArgSpec;
import picocli.CommandLine.Model.CommandSpec;

/** {@code sluice tables}. */
@Command(
    name = "tables",
    description = "List a pipeline's tables and orphans; or adopt, release, drop or rename one.",
    customSynopsis = "sluice tables [COMMAND] PIPELINE [ARGUMENTS]",
    preprocessor = TablesCommand.ListByDefault.class,
    subcommands = {
      TablesListCommand.class,
      TablesChangeCommand.Adopt.class,
      TablesChangeCommand.Release.class,
      TablesChangeCommand.Drop.class,
      TablesChangeCommand.Rename.class
    },
    footer = {"%nExamples:", "  sluice tables shop", "  sluice tables rename shop daily by_day"})
final class TablesCommand {
  /** Reads {@code tables shop} as {@code tables list shop}. */
  static final class ListByDefault implements IParameterPreprocessor {
    @Override
    @SuppressWarnings("JdkObsolete") // Picocli's choice.
    public boolean preprocess(
        Stack<String> arguments, CommandSpec command, ArgSpec unused, Map<String, Object> info) {
      if (!arguments.isEmpty()
          && !command.subcommands().containsKey(arguments.peek())
          && !command.optionsMap().containsKey(arguments.peek())) {
        arguments.push("list");
      }
      return false;
    }
  }
}
