package io.sluice.load;

import io.sluice.load.DltQuery.Edit;
import io.sluice.load.SqlLexer.Token;
import io.sluice.spec.Names;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Keeps a column such as {@code LIVE.orders.id} with its table, which has only an alias to go by
 * once the query is rewritten. That is its last name, unless something else has that name too.
 */
final class DltQualifiers {
  private final List<Table> tables = new ArrayList<>();
  private final List<SqlTables.Mention> mentions;
  private final List<Token> tokens;

  /**
   * A table that was written without an alias.
   *
   * @param name the same for every spelling of it
   * @param aliasAt where an alias can be put, if that is known
   */
  private record Table(List<String> written, List<String> name, Optional<Integer> aliasAt) {
    boolean answersTo(List<String> qualifier) {
      return endsWith(written, qualifier) || endsWith(name, qualifier);
    }
  }

  /** Names with dots between them, from the token at this index on. */
  private record Chain(int index, List<String> parts) {}

  DltQualifiers(List<Token> tokens, List<SqlTables.Mention> mentions) {
    this.tokens = tokens;
    this.mentions = mentions;
  }

  /** A table that has no alias of its own. */
  void add(List<String> written, List<String> name, Optional<Integer> aliasAt) {
    tables.add(
        new Table(
            written, name.stream().map(part -> part.toLowerCase(Locale.ROOT)).toList(), aliasAt));
  }

  /** By their offsets. One that adds an alias replaces any other at that offset. */
  Map<Integer, Edit> edits() {
    Map<Integer, Edit> edits = new HashMap<>();
    Map<List<String>, String> aliases = new HashMap<>();
    List<Chain> chains = chains();
    for (Chain column : chains) {
      List<String> qualifier = qualifierOf(column);
      if (qualifier.isEmpty()) {
        continue;
      }
      String last = qualifier.get(qualifier.size() - 1);
      int start = tokens.get(column.index()).start();
      Token end = tokens.get(column.index() + 2 * qualifier.size() - 2);
      if (!isShared(last, chains)) {
        edits.put(start, new Edit(end.start(), ""));
        continue;
      }
      List<String> name = meaningOf(column, qualifier, chains);
      String alias =
          aliases.computeIfAbsent(name, first -> Names.quoted(String.join(".", qualifier)));
      edits.put(start, new Edit(end.end(), alias));
      for (Table table : tables) {
        if (table.name().equals(name)) {
          int at = table.aliasAt().orElseThrow(() -> unclear(column, last));
          edits.put(at, new Edit(at, " AS " + alias));
        }
      }
    }
    return edits;
  }

  /** Only Spark's scopes would tell which table a column means that has just the shared name. */
  private List<String> meaningOf(Chain column, List<String> qualifier, List<Chain> chains) {
    String last = qualifier.get(qualifier.size() - 1);
    for (Chain other : chains) {
      if (other.parts().size() > 1
          && other.parts().get(0).equalsIgnoreCase(last)
          && qualifierOf(other).isEmpty()) {
        throw unclear(other, last);
      }
    }
    List<List<String>> names = namesOf(qualifier);
    if (names.size() > 1) {
      throw unclear(column, last);
    }
    return names.get(0);
  }

  private SqlMistake unclear(Chain column, String last) {
    return new SqlMistake(
        tokens.get(column.index()).location(),
        "more than one table here is named '%s', so '%s' is unclear"
            .formatted(last, String.join(".", column.parts())),
        "Give each an alias, and qualify the columns with those.");
  }

  /** The two or three parts that name a column's table; else none. */
  private List<String> qualifierOf(Chain column) {
    return Stream.of(3, 2)
        .filter(size -> size < column.parts().size())
        .map(size -> column.parts().subList(0, size))
        .filter(qualifier -> !namesOf(qualifier).isEmpty())
        .findFirst()
        .orElse(List.of());
  }

  private List<List<String>> namesOf(List<String> qualifier) {
    return tables.stream()
        .filter(table -> table.answersTo(qualifier))
        .map(Table::name)
        .distinct()
        .toList();
  }

  /** By two tables, or by a table and an alias or a common table expression. */
  private boolean isShared(String last, List<Chain> chains) {
    return namesOf(List.of(last)).size() > 1
        || chains.stream()
            .anyMatch(
                other ->
                    other.parts().size() == 1
                        && other.parts().get(0).equalsIgnoreCase(last)
                        && isInFrom(other.index()));
  }

  private boolean isInFrom(int index) {
    int depth = 0;
    for (int before = index - 1; before >= 0; before--) {
      Token token = tokens.get(before);
      depth = token.is(")") ? depth + 1 : token.is("(") ? Math.max(0, depth - 1) : depth;
      if (depth == 0 && Stream.of("FROM", "JOIN", "SELECT", "WHERE", "BY").anyMatch(token::is)) {
        return token.is("FROM") || token.is("JOIN");
      }
    }
    return false;
  }

  /** All but the tables' own names. */
  private List<Chain> chains() {
    List<Chain> chains = new ArrayList<>();
    for (int index = 1; index < tokens.size(); index++) {
      int start = tokens.get(index).start();
      if (tokens.get(index).isName()
          && !tokens.get(index - 1).is(".")
          && mentions.stream().noneMatch(table -> table.start() <= start && start < table.end())) {
        List<String> parts = new ArrayList<>(List.of(tokens.get(index).value()));
        for (int dot = index + 1; dot + 1 < tokens.size() && tokens.get(dot).is("."); dot += 2) {
          parts.add(tokens.get(dot + 1).value());
        }
        chains.add(new Chain(index, parts));
      }
    }
    return chains;
  }

  private static boolean endsWith(List<String> name, List<String> end) {
    int skipped = name.size() - end.size();
    return skipped >= 0
        && IntStream.range(0, end.size())
            .allMatch(part -> name.get(skipped + part).equalsIgnoreCase(end.get(part)));
  }
}
