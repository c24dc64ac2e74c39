package io.sluice.cli;

import picocli.CommandLine.Command;

/** {@code sluice quarantine}. */
@Command(
    name = "quarantine",
    description = "List a pipeline's rejected rows, or replay them.",
    subcommands = {QuarantineListCommand.class, ReplayCommand.class},
    footer = {
      "%nExamples:",
      "  sluice quarantine list shop",
      "  sluice quarantine replay shop --select orders"
    })
final class QuarantineCommand {}
