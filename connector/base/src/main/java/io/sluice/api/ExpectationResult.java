package io.sluice.api;

/**
 * How one rule fared over every input row.
 *
 * @param action {@code warn}, {@code drop}, {@code quarantine} or {@code fail}
 */
public record ExpectationResult(String name, String action, long passed, long failed) {}
