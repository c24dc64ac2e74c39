package io.sluice.cli;

import picocli.CommandLine.Command;

/** {@code sluice test}. */
@Command(name = "test")
final class TestCommand {}
