package io.sluice.expr.sql;

import io.sluice.name.TableName;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;

/** Puts other SQL in the place of a statement's tables. */
final class SqlRewrite {
  private static final int MOST_PARTS = 4;

  private final SqlEdits edits = new SqlEdits();
  private final List<SqlTables.Mention> tables;
  private final String statement;

  /** The dotted names outside of the tables' own, under each table's name that they start with. */
  private final Map<List<String>, List<DottedName>> columns = new HashMap<>();

  /** By a word, the tables whose last name it is; and itself, if it stands alone anywhere. */
  private final Map<String, Set<List<String>>> meanings = new HashMap<>();

  SqlRewrite(String statement, List<SqlTables.Mention> tables) {
    this.statement = statement;
    this.tables = tables;
    tables.forEach(table -> addMeaning(table.name()));
    List<SqlLexer.Token> tokens = new ArrayList<>();
    SqlLexer.scan(statement, tokens::add);
    for (DottedName column : DottedName.outside(tables, tokens)) {
      List<String> name = column.parts();
      if (name.size() == 1) {
        addMeaning(name);
      }
      for (int size = 2; size <= Math.min(name.size(), MOST_PARTS); size++) {
        columns
            .computeIfAbsent(SqlEdits.keyOf(name.subList(0, size)), first -> new ArrayList<>())
            .add(column);
      }
    }
  }

  String apply(Function<SqlTables.Mention, Optional<String>> replacement) {
    Map<List<String>, String> aliases = new LinkedHashMap<>();
    for (SqlTables.Mention table : tables) {
      replacement
          .apply(table)
          .ifPresent(sql -> aliases.put(SqlEdits.keyOf(table.name()), replace(table, sql)));
    }
    aliases.forEach(this::requalify);
    return edits.applyTo(statement);
  }

  /** Gives the table's alias. That is its last name, unless something else has that name too. */
  private String replace(SqlTables.Mention table, String sql) {
    List<String> key = SqlEdits.keyOf(table.name());
    boolean hasNamesake = meanings.getOrDefault(lastOf(key), Set.of()).size() > 1;
    String alias =
        columns.containsKey(key) && !table.hasModifier() && hasNamesake
            ? String.join(".", table.name())
            : lastOf(table.name());
    edits.put(table.start(), table.end(), sql);
    if (!table.hasAlias() && !table.hasModifier()) {
      edits.alias(table.aliasAt(), alias);
    }
    return alias;
  }

  /** A column such as raw.orders.id has only the alias to go by now. */
  private void requalify(List<String> table, String alias) {
    for (DottedName column : columns.getOrDefault(table, List.of())) {
      int end = column.tokens().get(table.size() - 1).end();
      edits.put(column.start(), end, TableName.of(List.of(alias)).toString());
    }
  }

  private void addMeaning(List<String> name) {
    List<String> key = SqlEdits.keyOf(name);
    meanings.computeIfAbsent(lastOf(key), first -> new HashSet<>()).add(key);
  }

  private static String lastOf(List<String> name) {
    return name.get(name.size() - 1);
  }
}
