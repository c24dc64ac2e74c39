package io.sluice.expr.python;

import io.sluice.error.Limit;
import io.sluice.expr.sql.SortKey;
import io.sluice.name.Names;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.UnaryOperator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/**
 * A column expression as Spark SQL that needs no parentheses around it.
 *
 * @param marked the SQL, with a mark after each Narwhals aggregate: where it is used decides
 *     whether it is a window function
 * @param name an alias; Narwhals also names a result after its leftmost column
 * @param readsRows it has a value for each row, unlike a constant or an aggregate
 * @param order from {@code asc()} or {@code desc()}
 */
public record ColumnSql(
    String marked,
    Api api,
    Optional<String> name,
    boolean readsRows,
    boolean isText,
    Optional<SortKey> order) {
  static final String WINDOW = "\1";
  static final String RUNNING_WINDOW = "\2";
  static final String ORDERED_WINDOW = "\3";

  /** Opens two parentheses. A window cannot count DISTINCT values, so there they are collected. */
  static final String COUNT_DISTINCT = "\4";

  private static final Pattern MARK = Pattern.compile("[\1-\4]");
  private static final Pattern ESCAPED = Pattern.compile("[\\\\'\\p{Cntrl}]|\\$(?=\\{)");
  private static final Pattern NAME_PART =
      Pattern.compile("\\G(?:`((?:[^`]|``)++)`|([^.`]++))(?:\\.(?!\\z)|\\z)");

  /** Whose rules an expression follows. A plain Python value follows those of what it meets. */
  public enum Api {
    PYTHON,
    NARWHALS,
    SPARK
  }

  public ColumnSql {
    // Some translations repeat an operand, so a chain of them doubles at each link.
    if (marked.length() > Limit.TEXT.most()) {
      throw new Python.Refusal("its SQL would be too long; compute it in several steps");
    }
  }

  public static ColumnSql constant(String sql) {
    return new ColumnSql(sql, Api.PYTHON, Optional.empty(), false, false, Optional.empty());
  }

  /** The dollar is escaped because Spark may substitute variables, even inside a string. */
  public static ColumnSql string(String value) {
    String escaped =
        ESCAPED
            .matcher(value)
            .replaceAll(
                found ->
                    Matcher.quoteReplacement(
                        "\\'".contains(found.group())
                            ? "\\" + found.group()
                            : "\\u%04X".formatted((int) found.group().charAt(0))));
    return constant("'" + escaped + "'").asText();
  }

  /** As Spark reads a name: a dot leads into a struct, unless it is within backticks. */
  public static ColumnSql column(String path, Api api) {
    List<String> parts = new ArrayList<>();
    String last = path;
    int end = 0;
    for (Matcher part = NAME_PART.matcher(path); part.find(); end = part.end()) {
      last = part.group(1) == null ? part.group(2) : part.group(1).replace("``", "`");
      parts.add("*".equals(part.group(2)) ? "*" : identifier(last));
    }
    if (parts.isEmpty() || end < path.length()) {
      throw new Python.Refusal(
          "'%s' is not a column's name; put one with dots within backticks", path);
    }
    String sql = String.join(".", parts);
    return new ColumnSql(
        sql,
        api,
        api == Api.SPARK || sql.endsWith("*") ? Optional.empty() : Optional.of(last),
        true,
        false,
        Optional.empty());
  }

  static String identifier(String name) {
    return Names.quoted(unmarked(name));
  }

  /** The user's own SQL, which may end in a comment. */
  public static ColumnSql enclosing(String sql, Api api) {
    return verbatim("(" + sql + (sql.contains("--") ? "\n)" : ")"), api);
  }

  /** SQL that is a whole argument, and so may end in an alias. */
  public static ColumnSql verbatim(String sql, Api api) {
    return new ColumnSql(unmarked(sql), api, Optional.empty(), true, false, Optional.empty());
  }

  /** Made of these parts, of which the first gives a Narwhals expression its name. */
  static ColumnSql of(String marked, Api api, List<ColumnSql> parts) {
    if (parts.stream().anyMatch(part -> part.order.isPresent())) {
      throw new Python.Refusal("asc() and desc() must come last");
    }
    Optional<String> name =
        api == Api.NARWHALS
            ? parts.stream()
                .findFirst()
                .flatMap(first -> first.api == Api.PYTHON ? Optional.of("literal") : first.name)
            : Optional.empty();
    return new ColumnSql(
        marked, api, name, parts.stream().anyMatch(ColumnSql::readsRows), false, Optional.empty());
  }

  /** The format has one {@code %s}, for the list of the parts. */
  static ColumnSql call(String format, Api api, List<ColumnSql> parts) {
    return of(format.formatted(joined(parts, ", ")), api, parts);
  }

  static String joined(List<ColumnSql> parts, String separator) {
    return parts.stream().map(ColumnSql::marked).collect(Collectors.joining(separator));
  }

  /** Another expression of this one alone. */
  public ColumnSql map(String template) {
    return of(template.replace("{}", marked), api, List.of(this));
  }

  ColumnSql field(String field) {
    return of(marked + "." + identifier(field), api, List.of(this));
  }

  public ColumnSql named(String alias) {
    return new ColumnSql(marked, api, Optional.of(alias), readsRows, isText, order);
  }

  public ColumnSql withSql(UnaryOperator<String> change) {
    return new ColumnSql(
        change.apply(marked),
        api,
        name,
        readsRows,
        isText,
        order.map(
            key -> new SortKey(change.apply(key.sql()), key.isDescending(), key.nullsLast())));
  }

  ColumnSql asText() {
    return new ColumnSql(marked, api, name, readsRows, true, order);
  }

  ColumnSql readingRows(boolean reads) {
    return new ColumnSql(marked, api, name, reads, isText, order);
  }

  /** Takes Spark's name for the order, such as desc or asc_nulls_last. */
  ColumnSql ordered(String how) {
    boolean isDescending = how.startsWith("desc");
    boolean nullsLast = how.contains("nulls") ? how.endsWith("last") : isDescending;
    return new ColumnSql(
        marked,
        api,
        name,
        readsRows,
        isText,
        Optional.of(new SortKey(marked, isDescending, nullsLast)));
  }

  /** Its aggregates as window functions. The clauses may be empty. */
  ColumnSql over(String partitionBy, String orderBy) {
    checkOrder(orderBy);
    String both = (partitionBy + " " + orderBy).strip();
    String whole =
        orderBy.isEmpty() ? "" : " ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING";
    String sql =
        marked
            .replace(COUNT_DISTINCT, "size(collect_set(")
            .replace(WINDOW, " OVER (%s%s)".formatted(both, whole))
            .replace(ORDERED_WINDOW, " OVER (%s)".formatted(both))
            .replace(RUNNING_WINDOW, " OVER (%s ROWS UNBOUNDED PRECEDING)".formatted(both));
    return new ColumnSql(sql, api, name, true, isText, order);
  }

  /** Where it gives a value for each row: Narwhals repeats an aggregate on all of them. */
  public String sqlForEachRow() {
    return over("", "").sql();
  }

  /** Its aggregates stay aggregates. */
  public String sql() {
    checkOrder("");
    if (order.isPresent()) {
      throw new Python.Refusal("asc() and desc() belong in a sort or a window");
    }
    return marked.replace(COUNT_DISTINCT, "(count(DISTINCT ").replace(WINDOW, "");
  }

  private void checkOrder(String orderBy) {
    if (orderBy.isEmpty() && (marked.contains(ORDERED_WINDOW) || marked.contains(RUNNING_WINDOW))) {
      throw new Python.Refusal(
          "it depends on the order of rows, which a table lacks; add .over(order_by=...)");
    }
  }

  private static String unmarked(String text) {
    if (MARK.matcher(text).find()) {
      throw new Python.Refusal("a name or SQL text has a control character");
    }
    return text;
  }
}
