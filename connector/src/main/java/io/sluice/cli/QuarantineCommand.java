package io.sluice.cli;

import picocli.CommandLine.Command;

/** {@code sluice quarantine}. */
@Command(name = "quarantine")
final class QuarantineCommand {}
