package io.sluice.error;

import java.util.Locale;

/** The sizes past which Sluice refuses its input. docs/limits.md states each of them. */
public enum Limit {
  FILE_BYTES(
      8_000_000, "the file is larger than %s bytes", "Split it, and read data through a source."),
  FILE_VALUES(
      500_000,
      "the file is too large: it has more than %s values, with those that aliases repeat",
      "Split it, or look for aliases that repeat one another."),
  ALIASES(100_000, "the file has more than %s aliases", "Split it, or use variables."),
  NESTING(100, "values are nested more than %s levels deep", "Flatten them."),
  INCLUDES(
      32,
      "includes are nested more than %s files deep",
      "Include the inner files from further out."),
  EXPANSION(
      150,
      "the definition is nested too deeply as it is expanded: more than %s levels",
      "Look for a variable, preset or file that contains itself or a long chain of others."),
  VALUES(
      3_000_000,
      "the definition grows too large as it is expanded: more than %s values",
      "Look for variables, aliases, templates or files that repeat one another, or split the"
          + " pipeline."),
  TEXT(
      1_000_000,
      "a text is too large: more than %s characters",
      "Split it, or look for variables that repeat one another."),
  TEMPLATE_STEPS(100_000, "the template takes more than %s steps", "Shorten its loops."),
  EXPRESSION(
      200, "an expression is nested more than %s levels deep", "Compute it in several steps."),
  TABLES(1_000, "the SQL reads more than %s tables", "Split it among several nodes."),
  NODES(50_000, "the pipeline has more than %s nodes", "Split it into several pipelines."),
  CHAIN(100, "more than %s views read one another in a chain", "Write one of them to a table."),
  RULES(1_000, "there are more than %s rules", "Join some of them with AND."),
  SINKS(100, "there are more than %s sinks", "Split them among several writes or nodes."),
  OPTIONS(20_000, "there are more than %s options", "Leave some out."),
  PATH(4_096, "a path, name or key has more than %s characters", "Shorten it."),
  PATTERN(
      1_000,
      "the braces of a pattern stand for more than %s paths",
      "Move the slashes out of the braces, or use a wildcard."),
  ERRORS(1_000, "checking stopped at the limit of %s errors", "Correct these first."),
  LINE_BYTES(
      128_000_000, "a line is longer than %s bytes", "Check lineSep, or set multiLine for JSON."),
  COLUMNS(
      20_480,
      "there are more than %s columns",
      "Check the separator, or declare a schema with a MAP or VARIANT column.");

  private final int most;
  private final String problem;
  private final String remedy;

  Limit(int most, String problem, String remedy) {
    this.most = most;
    this.problem = problem;
    this.remedy = remedy;
  }

  /** The greatest amount that is accepted. */
  public int most() {
    return most;
  }

  /** A clause with no full stop. */
  public String problem() {
    return problem.formatted(String.format(Locale.ROOT, "%,d", most));
  }

  /** A sentence. */
  public String remedy() {
    return remedy;
  }
}
