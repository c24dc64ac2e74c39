package io.sluice.load;

import io.sluice.spec.Names;
import io.sluice.spec.TableName;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.IntStream;

/** Puts other SQL in the place of a statement's tables. */
final class SqlRewrite {
  private final List<SqlTables.Token> tokens;
  private final List<SqlTables.Mention> tables;
  private final TreeMap<Integer, Edit> edits = new TreeMap<>();

  private record Edit(int end, String text) {}

  SqlRewrite(List<SqlTables.Token> tokens, List<SqlTables.Mention> tables) {
    this.tokens = tokens;
    this.tables = tables;
  }

  String apply(String statement, Function<SqlTables.Mention, Optional<String>> replacement) {
    tables.forEach(table -> replacement.apply(table).ifPresent(sql -> replace(table, sql)));
    StringBuilder result = new StringBuilder(statement);
    edits.descendingMap().forEach((start, edit) -> result.replace(start, edit.end(), edit.text()));
    return result.toString();
  }

  /** A column such as raw.orders.id then has only the alias to go by. */
  private void replace(SqlTables.Mention table, String sql) {
    int size = table.name().size();
    List<SqlTables.Token> columns =
        tokens.stream()
            .filter(token -> size > 1 && token.name().size() >= size && !isTable(token))
            .filter(token -> isSame(token.name().subList(0, size), table.name()))
            .toList();
    String alias =
        !columns.isEmpty() && !table.hasModifier() && hasNamesake(table)
            ? String.join(".", table.name())
            : lastOf(table.name());
    String naming = table.hasAlias() || table.hasModifier() ? "" : " AS " + Names.quoted(alias);
    if (table.aliasAt() == table.end()) {
      edits.put(table.start(), new Edit(table.end(), sql + naming));
    } else {
      edits.put(table.start(), new Edit(table.end(), sql));
      edits.put(table.aliasAt(), new Edit(table.aliasAt(), naming));
    }
    for (SqlTables.Token column : columns) {
      List<String> name = new ArrayList<>(column.name().subList(size - 1, column.name().size()));
      name.set(0, alias);
      edits.put(column.start(), new Edit(column.end(), TableName.of(name).toString()));
    }
  }

  /** Whether its last name also stands for something else: another table, an alias or a query. */
  private boolean hasNamesake(SqlTables.Mention table) {
    String last = lastOf(table.name());
    return tables.stream()
            .anyMatch(
                other ->
                    lastOf(other.name()).equalsIgnoreCase(last)
                        && !isSame(other.name(), table.name()))
        || tokens.stream().anyMatch(token -> isSame(token.name(), List.of(last)));
  }

  private boolean isTable(SqlTables.Token token) {
    return tables.stream()
        .anyMatch(table -> table.start() <= token.start() && token.start() < table.end());
  }

  private static boolean isSame(List<String> one, List<String> other) {
    return one.size() == other.size()
        && IntStream.range(0, one.size())
            .allMatch(part -> one.get(part).equalsIgnoreCase(other.get(part)));
  }

  private static String lastOf(List<String> name) {
    return name.get(name.size() - 1);
  }
}
