package io.sluice.report;

import io.sluice.error.ErrorCode;
import java.util.EnumSet;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.spark.SparkThrowableHelper;

/** Cuts the values of rows out of errors and notes, for a report that is to hold none. */
final class RowValues {
  private static final String TARGET = "\\ACannot (?:read|write to) '.*?': ";

  /** Where a rule's verdict goes on to quote a row, or an aggregate of the rows. */
  private static final Pattern AFTER_VERDICT =
      Pattern.compile("; one is |(?<= failed for a row) with |(?<= rows): ");

  /** A file's line that does not fit, or a first line that was taken for its header. */
  private static final Pattern FILE_RECORD =
      Pattern.compile(
          TARGET + "(?:(?:line \\d|the line at|a record)[^:(]*|its header(?= \\())",
          Pattern.DOTALL);

  private static final Pattern CONDITION =
      Pattern.compile("\\[([A-Z][A-Z0-9_]*(?:\\.[A-Z0-9_]+)?)]");

  /** Their messages have values in any place, so their meaning stands in for them. */
  private static final Set<ErrorCode> ABOUT_A_ROW =
      EnumSet.of(
          ErrorCode.VALUE_INVALID,
          ErrorCode.CONSTRAINT_VIOLATED,
          ErrorCode.ROW_OUTSIDE_CONDITION,
          ErrorCode.ROW_NOT_OWNED,
          ErrorCode.MERGE_TARGET_INVALID,
          ErrorCode.MERGE_ORDER_WRONG,
          ErrorCode.EXPECTATION_FAILED);

  /** The cell that kept a file's column from getting a type. */
  private static final Pattern DOUBTFUL_CELL =
      Pattern.compile("(?<=' stays text: )'.*'(?= in ')", Pattern.DOTALL);

  private RowValues() {}

  static String without(String note) {
    return DOUBTFUL_CELL.matcher(note).replaceFirst("a value");
  }

  /** A partition's folder is named after a value of its rows. */
  static String withoutPartitions(String path) {
    return path.replaceAll("=[^/]*", "=…");
  }

  /** The problem as it is, if it is of no kind that quotes a row. */
  static String without(RunError error) {
    String problem = error.problem();
    Matcher verdict = AFTER_VERDICT.matcher(problem);
    if (error.code().equals(ErrorCode.EXPECTATION_FAILED.name()) && verdict.find()) {
      return problem.substring(0, verdict.start()) + ".";
    }
    for (ErrorCode code : ABOUT_A_ROW) {
      if (code.name().equals(error.code())) {
        Matcher target = Pattern.compile(TARGET).matcher(problem);
        return (target.find() ? target.group().replaceFirst(": $", ". ") : "") + code.meaning();
      }
    }
    Matcher record = FILE_RECORD.matcher(problem);
    if (record.find()) {
      return record.group().strip()
          + (record.group().endsWith("header") ? " does not fit the schema." : ".");
    }
    return CONDITION
        .matcher(problem)
        .results()
        .filter(condition -> isAboutData(condition.group(1)))
        .findFirst()
        .map(condition -> problem.substring(0, condition.end()))
        .orElse(problem);
  }

  /** Whether its SQLSTATE is that of bad data, a broken constraint, or a query's raise_error. */
  private static boolean isAboutData(String condition) {
    String state = SparkThrowableHelper.getSqlState(condition);
    return state != null && state.matches("(22|23|P0).*");
  }
}
