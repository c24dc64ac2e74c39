package io.sluice.cli;

import picocli.CommandLine.Command;

/** {@code sluice maintain}. */
@Command(name = "maintain")
final class MaintainCommand {}
