package io.sluice.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.sluice.cli.output.UsageException;
import io.sluice.error.DefinitionException;
import io.sluice.error.PipelineException;
import io.sluice.report.Texts;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.PrintWriter;
import java.util.Objects;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.IVersionProvider;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.ScopeType;
import picocli.CommandLine.UnmatchedArgumentException;

/** The entry point of {@code bin/sluice}, and of {@code spark-submit} with the jar. */
@Command(
    name = "sluice",
    description = "Runs data pipelines declared in YAML or SQL on Spark and Delta Lake.",
    versionProvider = Main.Version.class,
    subcommands = {
      InitCommand.class,
      ValidateCommand.class,
      PlanCommand.class,
      RunCommand.class,
      ResetCommand.class,
      SqlCommand.class,
      HistoryCommand.class,
      ReportCommand.class,
      TestCommand.class,
      QuarantineCommand.class,
      MaintainCommand.class,
      TablesCommand.class
    },
    exitCodeListHeading = "%nExit codes:%n",
    exitCodeList = {"0:done", "1:the run or query failed", "2:bad definition or usage"})
public final class Main {
  @Option(
      names = {"-h", "--help"},
      usageHelp = true,
      scope = ScopeType.INHERIT,
      description = "Show this help.")
  boolean help;

  @Option(names = "--version", versionHelp = true, description = "Show the version.")
  boolean version;

  /** The jar's manifest has it. */
  static final class Version implements IVersionProvider {
    @Override
    public String[] getVersion() {
      String number = Main.class.getPackage().getImplementationVersion();
      return new String[] {"sluice " + Objects.requireNonNullElse(number, "(not packaged)")};
    }
  }

  private Main() {}

  public static void main(String[] arguments) {
    PrintWriter out = new PrintWriter(new FileOutputStream(FileDescriptor.out), false, UTF_8);
    System.exit(execute(arguments, out, new PrintWriter(System.err, true, UTF_8)));
  }

  /** Returns the exit code. */
  static int execute(String[] arguments, PrintWriter out, PrintWriter err) {
    int exitCode =
        new CommandLine(new Main())
            .setOut(out)
            .setErr(err)
            .setExpandAtFiles(false)
            .setCaseInsensitiveEnumValuesAllowed(true)
            .setParameterExceptionHandler((misuse, given) -> reportMisuse(misuse, err))
            .setExecutionExceptionHandler((failure, command, parsed) -> report(failure, err))
            .execute(arguments);
    out.flush();
    err.flush();
    return exitCode;
  }

  private static int reportMisuse(ParameterException misuse, PrintWriter err) {
    // What follows a misspelt option may be a secret, so only the option is shown.
    err.println(
        misuse instanceof UnmatchedArgumentException unknown && !unknown.getUnmatched().isEmpty()
            ? "Unknown argument '%s'.".formatted(unknown.getUnmatched().get(0).split("=", 2)[0])
            : misuse.getMessage());
    UnmatchedArgumentException.printSuggestions(misuse, err);
    err.printf("See '%s --help'.%n", misuse.getCommandLine().getCommandSpec().qualifiedName());
    return ExitCode.USAGE;
  }

  private static int report(Exception failure, PrintWriter err) throws Exception {
    if (failure instanceof DefinitionException definition) {
      int count = definition.problems().size();
      printMessage(definition, err);
      err.println(count + (count == 1 ? " error" : " errors") + "; nothing was run.");
      return ExitCode.USAGE;
    }
    if (failure instanceof UsageException) {
      printMessage(failure, err);
      return ExitCode.USAGE;
    }
    if (failure instanceof PipelineException) {
      printMessage(failure, err);
      return ExitCode.SOFTWARE;
    }
    throw failure;
  }

  /** It may quote a row or a definition, which must not send commands to the terminal. */
  private static void printMessage(Exception failure, PrintWriter err) {
    String.valueOf(failure.getMessage()).lines().map(Texts::visible).forEach(err::println);
  }
}
