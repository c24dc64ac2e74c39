package io.sluice.cli;

import picocli.CommandLine.Command;

/** {@code sluice report}. */
@Command(name = "report")
final class ReportCommand {}
