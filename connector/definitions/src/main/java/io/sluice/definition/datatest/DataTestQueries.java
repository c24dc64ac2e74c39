package io.sluice.definition.datatest;

import io.sluice.definition.yaml.Fields;
import io.sluice.definition.yaml.Problems;
import io.sluice.definition.yaml.Yaml;
import io.sluice.expr.sql.SqlMask;
import io.sluice.name.Names;
import java.math.BigDecimal;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Writes the SQL of one data test. Where it can, a query gives only the rows that break the test,
 * because a write stages whatever it counts.
 *
 * @param hasOwner the test stands in a node, which is then its default source
 */
public record DataTestQueries(
    Fields test, boolean hasOwner, Set<String> nodeNames, Problems problems) {
  /** How a query reads what is tested. */
  public static final String SUBJECT = "{df}";

  private static final Pattern QUERY =
      Pattern.compile("(?i)[\\s(]*+(SELECT|WITH|FROM|VALUES|TABLE)\\b");

  /** What may follow a WITH or a FROM in the place of a query. */
  private static final Pattern CHANGE =
      Pattern.compile(
          "(?i)\\bINSERT\\s+(INTO|OVERWRITE)\\b|\\)\\s*(DELETE\\s+FROM|MERGE\\s+INTO|UPDATE\\s[^()]*\\sSET)\\b");

  private static final Pattern PART = Pattern.compile("`((?:[^`]|``)++)`|[^.]++");

  /**
   * A table's columns as name:type. It reads no row, and parts the type's text at its outer commas.
   */
  private static final String COLUMNS_OF =
      """
      (SELECT aggregate(
         split(lower(regexp_extract(typeof(first(struct(*))), '(?s)^struct<(.*)>$')), ''),
         named_struct('depth', 0, 'text', ''),
         (seen, letter) -> named_struct(
           'depth', seen.depth + int(letter IN ('<', '(')) - int(letter IN ('>', ')')),
           'text', seen.text || if(letter = ',' AND seen.depth = 0, chr(0), letter)),
         seen -> split(seen.text, chr(0))) AS names
       FROM (SELECT * FROM %s LIMIT 0))\
      """;

  /**
   * A test's step.
   *
   * @param source the SQL name of what is tested, unless that is the test's own node
   * @param condition what each row of the query must satisfy, unless the test lists its own
   */
  public record Query(Optional<String> source, Yaml.Text sql, Optional<String> condition) {}

  /** It is of no use if a problem was reported meanwhile. */
  public Query of(String type) {
    return switch (type) {
      case "row_count" -> rowCount();
      case "uniqueness" -> uniqueness();
      case "completeness" ->
          offenders(
              columns("required_columns").stream().map(column -> column + " IS NOT NULL").toList());
      case "range" -> range();
      case "referential_integrity" -> lookup("reference", "source_columns", "reference_columns");
      case "all_lookups_found" -> lookup("lookup_table", "lookup_columns", "lookup_result_columns");
      case "schema_match" -> schemaMatch();
      case "custom_sql" -> customSql();
      default -> new Query(source(), text("SELECT * FROM {df}"), Optional.empty());
    };
  }

  private Query rowCount() {
    Optional<String> source;
    String reference;
    if (test.get("source").orElse(null) instanceof Yaml.Sequence pair) {
      test.forbid("reference", "cannot stand beside a list of sources");
      List<String> names = test.texts("source").stream().map(this::table).toList();
      if (pair.items().size() != 2) {
        problems.invalid(
            pair.location(),
            "a row_count test compares two sources, not " + pair.items().size(),
            "List two.");
      }
      source = names.stream().findFirst();
      reference = names.stream().skip(1).findFirst().orElse("");
    } else {
      source = source();
      reference = table("reference");
    }
    Optional<Yaml.Text> tolerance = test.text("tolerance");
    if (tolerance.isPresent() && !tolerance.get().text().matches("\\d{1,18}")) {
      problems.invalid(
          tolerance.get().location(),
          "'tolerance' cannot be '%s'".formatted(tolerance.get().text()),
          "It takes a number of rows, 0 or more.");
    }
    return new Query(
        source,
        text(
            "SELECT * FROM (SELECT count(*) AS source_rows FROM {df}) CROSS JOIN (SELECT count(*) AS reference_rows FROM %s)"
                .formatted(reference)),
        Optional.of(
            "abs(source_rows - reference_rows) <= " + tolerance.map(Yaml.Text::text).orElse("0")));
  }

  private Query uniqueness() {
    String columns = String.join(", ", columns("columns"));
    Optional<Yaml.Text> condition = test.text("filter");
    if (condition.isPresent() && SqlMask.of(condition.get().text()).contains(";")) {
      problems.invalid(
          condition.get().location(),
          "a test only reads, so its 'filter' must be one condition",
          "Remove the ';'.");
    }
    // The line break ends a comment in the filter.
    String filter = condition.map(sql -> " WHERE (%s\n)".formatted(sql.text())).orElse("");
    return query(
        "SELECT %s, count(*) AS rows_with_this_key FROM {df}%s GROUP BY %s HAVING count(*) > 1"
            .formatted(columns, filter, columns),
        "rows_with_this_key = 1");
  }

  private Query range() {
    String column =
        test.requiredText("column", "Name the column whose values are bounded.")
            .map(DataTestQueries::dotted)
            .orElse("");
    if (!test.mentions("min_value") && !test.mentions("max_value")) {
      problems.invalid(
          test.location(),
          "a range test has no bound",
          "Give it a min_value, a max_value or both.");
    }
    Optional<Yaml.Text> least = test.text("min_value");
    Optional<Yaml.Text> most = test.text("max_value");
    Optional<BigDecimal> ceiling = most.flatMap(Yaml.Text::number);
    Optional<BigDecimal> floor = least.flatMap(Yaml.Text::number);
    if (floor.isPresent() && ceiling.isPresent() && floor.get().compareTo(ceiling.get()) > 0) {
      problems.invalid(test.location(), "min_value is greater than max_value", "Swap them.");
    }
    return offenders(
        Stream.concat(
                least.map(bound -> column + " >= " + literal(bound)).stream(),
                most.map(bound -> column + " <= " + literal(bound)).stream())
            .toList());
  }

  private Query offenders(List<String> conditions) {
    String all = String.join(" AND ", conditions);
    return query("SELECT * FROM {df} WHERE (%s) IS NOT TRUE".formatted(all), all);
  }

  private Query lookup(String tableKey, String ownKey, String otherKey) {
    List<String> own = columns(ownKey);
    List<String> other = test.mentions(otherKey) ? columns(otherKey) : own;
    if (own.size() != other.size() && !own.isEmpty() && !other.isEmpty()) {
      problems.invalid(
          test.location(),
          "%s has %d columns, but %s has %d".formatted(ownKey, own.size(), otherKey, other.size()),
          "List them pair by pair.");
    }
    String joined =
        IntStream.range(0, Math.min(own.size(), other.size()))
            .mapToObj(index -> "tested.%s = known.%s".formatted(own.get(index), other.get(index)))
            .collect(Collectors.joining(" AND "));
    return query(
        "SELECT %s, false AS key_is_found FROM {df} AS tested LEFT ANTI JOIN %s AS known ON %s"
            .formatted(
                own.stream().map("tested."::concat).collect(Collectors.joining(", ")),
                table(tableKey),
                joined),
        "key_is_found");
  }

  private Query schemaMatch() {
    return query(
        ("SELECT array_join(array_except(wanted.names, tested.names), ', ') AS missing_columns,"
             + " array_join(array_except(tested.names, wanted.names), ', ') AS extra_columns FROM"
             + " %s AS tested CROSS JOIN %s AS wanted")
            .formatted(COLUMNS_OF.formatted(SUBJECT), COLUMNS_OF.formatted(table("reference"))),
        "missing_columns = '' AND extra_columns = ''");
  }

  private Query customSql() {
    Yaml.Text sql = test.requiredText("sql", "Give it a query.").orElse(text("VALUES 1"));
    String code = SqlMask.codeOf(sql.text());
    if (!QUERY.matcher(code).lookingAt() || code.contains(";") || CHANGE.matcher(code).find()) {
      problems.invalid(
          sql.location(),
          "a test only reads, so its 'sql' must be one query",
          "Write one SELECT, with WITH for its steps. Change tables in a node.");
    }
    // In a subquery Spark's grammar has no place for a command, whatever the check above misses.
    return new Query(
        code.contains(SUBJECT) ? source() : test.text("source").map(this::table),
        sql.withText("SELECT * FROM (%s)".formatted(sql.text().substring(0, code.length()))),
        Optional.empty());
  }

  private Query query(String sql, String condition) {
    return new Query(source(), text(sql), Optional.of(condition));
  }

  private Yaml.Text text(String sql) {
    return new Yaml.Text(sql, test.location());
  }

  private Optional<String> source() {
    return hasOwner ? test.text("source").map(this::table) : Optional.of(table("source"));
  }

  private String table(String key) {
    return test.requiredText(key, "Name a node, a view or a table.").map(this::table).orElse("");
  }

  /** A node's name may hold dots. */
  private String table(Yaml.Text name) {
    return nodeNames.contains(name.text()) ? Names.quoted(name.text()) : dotted(name);
  }

  private List<String> columns(String key) {
    Optional<Yaml> given = test.required(key, "List the columns.");
    if (given.orElse(null) instanceof Yaml.Sequence list && list.items().isEmpty()) {
      problems.invalid(
          list.location(), "'%s' is empty".formatted(key), "List at least one column.");
    }
    return test.oneOrMore(key).stream().map(DataTestQueries::dotted).toList();
  }

  /** Dots part a name, except between backticks. */
  public static String dotted(Yaml.Text name) {
    return PART.matcher(name.text())
        .results()
        .map(part -> part.group(1) == null ? Names.quoted(part.group()) : part.group())
        .collect(Collectors.joining("."));
  }

  private static String literal(Yaml.Text bound) {
    return bound
        .number()
        .map(BigDecimal::toPlainString)
        .orElseGet(() -> Names.literal(bound.text()));
  }
}
