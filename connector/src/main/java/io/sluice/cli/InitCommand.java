package io.sluice.cli;

import picocli.CommandLine.Command;

/** {@code sluice init}. */
@Command(name = "init")
final class InitCommand {}
