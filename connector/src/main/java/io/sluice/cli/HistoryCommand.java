package io.sluice.cli;

import picocli.CommandLine.Command;

/** {@code sluice history}. */
@Command(name = "history")
final class HistoryCommand {}
