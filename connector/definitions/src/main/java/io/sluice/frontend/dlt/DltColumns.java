package io.sluice.frontend.dlt;

import io.sluice.definition.yaml.IdleClauses;
import io.sluice.definition.yaml.MappingBuilder;
import io.sluice.definition.yaml.Problems;
import io.sluice.definition.yaml.SqlMistake;
import io.sluice.definition.yaml.SqlTokens;
import io.sluice.definition.yaml.Yaml;
import io.sluice.error.Location;
import io.sluice.name.Names;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;

/** Reads the list after a dataset's name: columns, expectations and key constraints. */
final class DltColumns {
  private static final String[] OPTIONS = {
    "NOT NULL",
    "COMMENT",
    "GENERATED",
    "DEFAULT",
    "MASK",
    "CONSTRAINT",
    "PRIMARY KEY",
    "FOREIGN KEY",
    "REFERENCES",
    "UNIQUE"
  };

  private final List<Column> columns = new ArrayList<>();
  private final List<Yaml> expectations = new ArrayList<>();
  private final List<Yaml.Entry> comments = new ArrayList<>();
  private final Set<String> ruleNames = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);
  private final Set<String> columnNames = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);
  private final IdleClauses idle;
  private final Problems problems;

  /**
   * A declared column.
   *
   * @param definition its type with what else Spark's DDL takes; empty if the list only names it
   * @param isComputed the table has a value for it when the query has none
   */
  record Column(String name, Location location, String definition, boolean isComputed) {}

  DltColumns(IdleClauses idle, Problems problems) {
    this.idle = idle;
    this.problems = problems;
  }

  List<Column> list() {
    return columns;
  }

  /** In the native form. */
  List<Yaml> expectations() {
    return expectations;
  }

  /** As keys of a sink. */
  List<Yaml.Entry> comments() {
    return comments;
  }

  /** Empty if the list gives no types. */
  Optional<Yaml.Text> schema() {
    if (columns.isEmpty() || columns.get(0).definition().isEmpty()) {
      return Optional.empty();
    }
    String ddl =
        columns.stream()
            .map(column -> Names.quoted(column.name()) + " " + column.definition())
            .collect(Collectors.joining(", "));
    return Optional.of(new Yaml.Text(ddl, columns.get(0).location()));
  }

  void read(SqlTokens list) {
    for (SqlTokens item : list.items()) {
      if (item.atAny(
          "CONSTRAINT", "PRIMARY KEY", "FOREIGN KEY", "EXPECT (", "CHECK (", "UNIQUE (")) {
        // Databricks lets constraints follow each other without a comma.
        while (!item.isEmpty()) {
          constraint(item);
        }
      } else {
        column(item);
      }
    }
    List<Column> bare = columns.stream().filter(column -> column.definition().isEmpty()).toList();
    if (!bare.isEmpty() && bare.size() < columns.size()) {
      problems.invalid(
          bare.get(0).location(),
          "column '%s' has no type, but others have".formatted(bare.get(0).name()),
          "Give each column a type, or none.");
    }
  }

  private void column(SqlTokens sql) {
    Location at = sql.location();
    String name = sql.name("a column or a constraint");
    StringBuilder definition = new StringBuilder(sql.until(ahead -> ahead.atAny(OPTIONS)).flat());
    boolean isComputed = false;
    while (!sql.isEmpty()) {
      Location optionAt = sql.location();
      if (definition.isEmpty() && sql.atAny("NOT NULL", "GENERATED", "DEFAULT")) {
        throw sql.expected("the type of column '%s'".formatted(name));
      } else if (sql.accept("NOT NULL")) {
        definition.append(" NOT NULL");
      } else if (sql.accept("COMMENT")) {
        Yaml.Text comment = sql.string("a comment");
        String key = "metadata.columns.%s.comment".formatted(DltDeclaration.spelt(name));
        if (!comment.text().isBlank()) {
          comments.add(new Yaml.Entry(key, optionAt, comment));
        }
      } else if (sql.accept("MASK")) {
        problems.unsupported(
            optionAt,
            "column masks",
            "Everyone could read '%s'. Mask it in the query, or keep this table on Databricks."
                .formatted(name));
        sql.until(ahead -> ahead.atAny(OPTIONS));
      } else if (sql.atAny("GENERATED", "DEFAULT")) {
        isComputed = true;
        definition
            .append(' ')
            .append(sql.take("a word").text())
            .append(sql.accept("BY DEFAULT") ? " BY DEFAULT " : " ")
            .append(sql.until(ahead -> ahead.atAny(OPTIONS)).flat());
      } else {
        constraint(sql);
      }
    }
    if (!columnNames.add(name)) {
      throw new SqlMistake(at, "two columns are named '%s'".formatted(name), "Keep one.");
    }
    columns.add(new Column(name, at, definition.toString(), isComputed));
  }

  private void constraint(SqlTokens sql) {
    Location at = sql.location();
    Optional<String> name =
        sql.accept("CONSTRAINT") ? Optional.of(sql.name("a constraint's name")) : Optional.empty();
    if (sql.accept("EXPECT")) {
      if (name.isEmpty()) {
        throw new SqlMistake(
            at, "the expectation has no name", "Write CONSTRAINT name EXPECT (...).");
      }
      expectation(sql, name.get(), at);
    } else if (sql.accept("PRIMARY KEY", "FOREIGN KEY", "REFERENCES", "UNIQUE")) {
      idle.add(at, "key constraints (Databricks does not enforce them either)");
      sql.until(ahead -> ahead.atAny("CONSTRAINT", "COMMENT", "NOT NULL", "MASK", "GENERATED"));
    } else if (sql.at("CHECK")) {
      throw SqlMistake.unsupported(
          at, "CHECK in a pipeline", "Write EXPECT (...) ON VIOLATION FAIL UPDATE.");
    } else {
      throw sql.expected(name.isPresent() ? "EXPECT, PRIMARY KEY or FOREIGN KEY" : "',' or ')'");
    }
  }

  private void expectation(SqlTokens sql, String name, Location at) {
    SqlTokens condition = sql.group("a condition");
    if (condition.isEmpty()) {
      throw condition.expected("a condition");
    }
    String action = "warn";
    if (sql.accept("ON VIOLATION")) {
      action = sql.at("DROP ROW") ? "drop" : sql.at("QUARANTINE") ? "quarantine" : "fail";
      if (!sql.accept("DROP ROW", "FAIL UPDATE", "QUARANTINE ROW", "QUARANTINE")) {
        throw sql.expected("DROP ROW, FAIL UPDATE or QUARANTINE");
      }
    }
    expect(new Yaml.Text(name, at), new Yaml.Text(condition.flat(), at), action);
  }

  void expect(Yaml.Text name, Yaml.Text condition, String action) {
    if (ruleNames.add(name.text())) {
      expectations.add(MappingBuilder.rule(name, condition, action));
    } else {
      problems.invalid(
          name.location(),
          "two expectations are named '%s'".formatted(name.text()),
          "Give each its own name.");
    }
  }
}
