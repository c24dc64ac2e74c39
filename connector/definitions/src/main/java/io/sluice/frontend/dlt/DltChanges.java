package io.sluice.frontend.dlt;

import io.sluice.definition.yaml.SqlMistake;
import io.sluice.definition.yaml.SqlTokens;
import io.sluice.definition.yaml.Yaml;
import io.sluice.error.Location;
import io.sluice.expr.sql.SqlEdits;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;

/** Reads the clauses of AUTO CDC and APPLY CHANGES, from FROM on. */
public final class DltChanges {
  static final List<String> INTERVAL = List.of("__START_AT", "__END_AT");

  /** Holds a sequence that is no plain column. The target never stores it. */
  public static final String SEQUENCE = "_sluice_sequence";

  private static final String[] CLAUSES = {
    "KEYS (",
    "WHERE",
    "IGNORE NULL",
    "APPLY AS",
    "SEQUENCE BY",
    "SYSTEM SEQUENCE",
    "COLUMNS",
    "STORED AS",
    "TRACK HISTORY"
  };

  private final Map<String, Yaml.Entry> options = new LinkedHashMap<>();
  private final Map<String, Location> seen = new HashMap<>();
  private final Yaml.Text source;
  private final Location start;
  private List<String> keys = List.of();
  private List<String> excluded = List.of();
  private Optional<SqlTokens> sequence = Optional.empty();
  private String filter = "";
  private String added = "";
  private boolean keepsHistory;

  /** The options are a sink's {@code merge_cdc_options}. */
  record Merge(List<String> keys, boolean keepsHistory, Yaml.Mapping options) {
    boolean isSnapshot() {
      return options.get("from_snapshot").isPresent();
    }

    boolean agreesWith(Merge other) {
      return keepsHistory == other.keepsHistory
          && Set.copyOf(SqlEdits.keyOf(keys)).equals(Set.copyOf(SqlEdits.keyOf(other.keys)));
    }
  }

  DltChanges(SqlTokens sql, Location start) {
    this.start = start;
    sql.expect("FROM");
    this.source = sql.until(ahead -> ahead.at("KEYS (")).text();
    if (source.text().isEmpty() || sql.isEmpty()) {
      throw new SqlMistake(
          start,
          "the changes have no source or no keys",
          "Write FROM STREAM(source) KEYS (column, ...).");
    }
    while (!sql.isEmpty()) {
      clause(sql);
    }
    check();
    if (sequence.isEmpty()) {
      throw new SqlMistake(
          start,
          "the changes have no SEQUENCE BY",
          "Name the column that orders the events of a key.");
    }
    orderBy(sequence.get());
    if (keepsHistory) {
      put("scd_type", new Yaml.Text("2", start));
      put("start_at_column_name", new Yaml.Text(INTERVAL.get(0), start));
      put("end_at_column_name", new Yaml.Text(INTERVAL.get(1), start));
    }
  }

  /** The events. */
  Yaml.Text query() {
    return source.withText("SELECT *%s FROM %s%s".formatted(added, source.text(), filter));
  }

  Merge merge() {
    return new Merge(keys, keepsHistory, new Yaml.Mapping(List.copyOf(options.values()), start));
  }

  private void clause(SqlTokens sql) {
    Location at = sql.location();
    if (sql.atAny("SYSTEM SEQUENCE", "STORED AS BITEMPORAL")) {
      throw SqlMistake.unsupported(at, "bitemporal tables", "Store it as SCD TYPE 1 or 2.");
    } else if (sql.at("COLUMNS TO UPDATE")) {
      throw SqlMistake.unsupported(
          at,
          "COLUMNS TO UPDATE",
          "Send NULL in the other columns, and write IGNORE NULL UPDATES.");
    } else if (sql.acceptOnce("KEYS", seen)) {
      keys = columns(sql);
      put("primary_keys", keys, at);
      put("null_equals_null", new Yaml.Text("true", at));
    } else if (sql.acceptOnce("WHERE", seen)) {
      filter = " WHERE " + expression(sql).flat();
    } else if (sql.acceptOnce("IGNORE NULL UPDATES", seen)) {
      put("ignore_null_updates", new Yaml.Text("true", at));
      if (sql.accept("ON")) {
        selection(sql, "ignore_null_updates_columns", "ignore_null_updates_except_columns", at);
      }
    } else if (sql.acceptOnce("APPLY AS DELETE WHEN", seen)) {
      put("delete_where", new Yaml.Text(expression(sql).flat(), at));
    } else if (sql.acceptOnce("APPLY AS TRUNCATE WHEN", seen)) {
      put("truncate_where", new Yaml.Text(expression(sql).flat(), at));
    } else if (sql.acceptOnce("SEQUENCE BY", seen)) {
      sequence = Optional.of(expression(sql));
    } else if (sql.acceptOnce("COLUMNS", seen)) {
      if (sql.accept("* EXCEPT")) {
        excluded = columns(sql);
      } else if (!sql.accept("*")) {
        put("include_columns", columns(sql), at);
      }
    } else if (sql.acceptOnce("STORED AS", seen)) {
      keepsHistory = sql.accept("SCD TYPE 2");
      if (!keepsHistory && !sql.accept("SCD TYPE 1")) {
        throw sql.ahead(sql.at("SCD TYPE") ? 2 : 0).expected("SCD TYPE 1 or SCD TYPE 2");
      }
    } else if (sql.acceptOnce("TRACK HISTORY ON", seen)) {
      selection(sql, "track_history_columns", "track_history_except_columns", at);
    } else {
      throw sql.expected(
          "IGNORE NULL UPDATES, APPLY AS DELETE WHEN, APPLY AS TRUNCATE WHEN, SEQUENCE BY, COLUMNS,"
              + " STORED AS or TRACK HISTORY ON");
    }
  }

  private void selection(SqlTokens sql, String only, String except, Location at) {
    if (sql.accept("* EXCEPT")) {
      put(except, columns(sql), at);
    } else if (!sql.accept("*")) {
      put(only, columns(sql), at);
    }
  }

  private void check() {
    Location truncate = seen.get("APPLY AS TRUNCATE WHEN");
    if (keepsHistory && truncate != null) {
      throw new SqlMistake(
          truncate,
          "APPLY AS TRUNCATE is only for SCD TYPE 1",
          "Remove it, or send a delete for each key.");
    }
    Location tracking = seen.get("TRACK HISTORY ON");
    if (!keepsHistory && tracking != null) {
      throw new SqlMistake(
          tracking,
          "TRACK HISTORY is only for SCD TYPE 2",
          "Add STORED AS SCD TYPE 2, or remove it.");
    }
  }

  /**
   * A history gets a copy of its sequence, since DLT tracks a stored sequence column like any
   * other.
   */
  private void orderBy(SqlTokens expression) {
    Location at = expression.location();
    Optional<List<String>> columns =
        keepsHistory ? Optional.empty() : plainColumns(expression.ahead(0));
    put("order_by", columns.orElse(List.of(SEQUENCE)), at);
    List<String> left = new ArrayList<>(excluded);
    if (columns.isEmpty()) {
      put("order_by_expression", new Yaml.Text(expression.flat(), at));
      List<SqlTokens> parts = expression.ahead(0).items();
      added =
          ", %s(%s) AS %s".formatted(parts.size() > 1 ? "struct" : "", expression.flat(), SEQUENCE);
      if (!options.containsKey("include_columns")) {
        left.add(SEQUENCE);
      }
    }
    if (!left.isEmpty()) {
      put("exclude_columns", left, seen.getOrDefault("COLUMNS", at));
    }
  }

  /** One column, or several with or without STRUCT and parentheses. */
  private static Optional<List<String>> plainColumns(SqlTokens sql) {
    if (sql.at("STRUCT (")) {
      sql.accept("STRUCT");
    }
    List<SqlTokens> items = (sql.at("(") ? sql.group("the sequence") : sql).items();
    Predicate<SqlTokens> isColumn =
        item -> item.list().size() == 1 && item.atName() && !item.flat().matches("\\d+");
    return sql.isEmpty() && !items.isEmpty() && items.stream().allMatch(isColumn)
        ? Optional.of(items.stream().map(item -> item.name("a column")).toList())
        : Optional.empty();
  }

  private static SqlTokens expression(SqlTokens sql) {
    int before = sql.list().size();
    // A column may be named like a clause, so the first word is never one.
    SqlTokens expression =
        sql.until(
            ahead ->
                ahead.atAny(CLAUSES) && (ahead.list().size() < before || !ahead.at("COLUMNS")));
    if (expression.isEmpty()) {
      throw sql.expected("an expression");
    }
    return expression;
  }

  private static List<String> columns(SqlTokens sql) {
    boolean isEnclosed = sql.at("(");
    SqlTokens list = isEnclosed ? sql.group("the columns") : sql;
    List<String> names = new ArrayList<>();
    do {
      names.add(list.name("a column"));
      if (list.at(".")) {
        throw new SqlMistake(
            list.location(),
            "'%s' is followed by a dot, but only a plain column can stand here"
                .formatted(names.get(names.size() - 1)),
            "Give the field a column of its own, in a temporary view.");
      }
    } while (list.accept(","));
    if (isEnclosed) {
      list.expectEnd("',' or ')'");
    }
    return names;
  }

  private void put(String option, List<String> columns, Location at) {
    List<Yaml> names =
        columns.stream().<Yaml>map(name -> new Yaml.Text(DltDeclaration.spelt(name), at)).toList();
    put(option, new Yaml.Sequence(names, at));
  }

  private void put(String option, Yaml value) {
    options.put(option, new Yaml.Entry(option, value.location(), value));
  }
}
